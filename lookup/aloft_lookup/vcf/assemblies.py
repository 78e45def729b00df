"""Which assembly a file is on: by what it states, else by its REF alleles. It is never guessed."""

from collections.abc import Iterable
from math import comb
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aloft_core.consequence.alleles import Alleles
from aloft_core.errors import InputError, ReleaseError
from aloft_core.genes.genome import CONTIGS, Assembly, contig_named
from aloft_core.genes.sequence import UNKNOWN, encode
from aloft_lookup.engine.releases import available_releases, counterpart, find_release, how_to_cover
from aloft_schema.io.tables import assembly_of_build, printable
from aloft_schema.release.reader import Release

ENOUGH = 50
"""REF alleles that settle the matter."""
_FEW = 8
_BY_CHANCE = 0.01
"""How often a record of the wrong assembly both falls on stored sequence and agrees with it."""
_TO_INSIST = "To annotate it all the same, add --no-assembly-check"


class Options(NamedTuple):
    """What the user said about the release."""

    assembly: Assembly | None = None
    release: Path | None = None
    allow_partial: bool = False
    check_assembly: bool = True


class Evidence(NamedTuple):
    assembly: Assembly
    words: str


class Fit(NamedTuple):
    """How the REF alleles of some records agree with the sequence of one release."""

    records: int = 0
    checked: int = 0
    agree: int = 0

    def plus(self, release: Release, alleles: Alleles) -> "Fit":
        # The mitochondrial genome is the same on both assemblies.
        rows = np.isin(alleles.contig, [CONTIGS.index(each) for each in release.manifest.contigs if each != "MT"])
        stored = release.annotation.sequence.codes(alleles.locus[rows])
        known = stored != UNKNOWN
        ref = encode("".join(ref[:1] or "N" for ref in alleles.ref[rows][known]).encode("ascii", "replace"))
        checked, agree = int((ref != UNKNOWN).sum()), int((ref == stored[known]).sum())
        return Fit(self.records + len(stored), self.checked + checked, self.agree + agree)

    @property
    def confirms(self) -> bool:
        if not self.agree or self.agree < 0.75 * self.checked:
            return False
        return self.checked >= _FEW or comb(self.records, self.agree) * _BY_CHANCE**self.agree <= 2 * _BY_CHANCE

    @property
    def refutes(self) -> bool:
        """On the wrong assembly, a quarter agree."""
        return self.checked >= _FEW and self.agree < 0.6 * self.checked

    def words(self, assembly: Assembly) -> str:
        if not self.checked:
            return f"no record lies where sequence of {assembly} is stored"
        return f"{self.agree:,} of {self.checked:,} REF alleles that could be checked agree with {assembly}"

    def refusal(self, name: str, assembly: Assembly) -> InputError:
        advice = f"If it is on {assembly.other}, use --assembly {assembly.other}"
        return InputError(f"{name} is not on {assembly}: {self.words(assembly)}. {advice}. {_TO_INSIST}")


def by_lengths(name: str, lengths: dict[str, int], options: Options) -> Evidence | None:
    """What the contig lines of a header say, if anything."""
    stated = {contig: length for chrom, length in lengths.items() if (contig := contig_named(chrom)) and contig != "MT"}
    if not stated or not options.check_assembly:
        return None
    for assembly in Assembly:
        if stated.items() <= assembly.lengths.items():
            return _stated_length(assembly, stated)
    for release in available_releases(options.assembly, options.release):
        if stated.items() <= (release.assembly.lengths | release.manifest.contigs).items():
            return _stated_length(release.assembly, stated)
    nearest = max(Assembly, key=lambda each: len(stated.items() & each.lengths.items()))
    contig = next(contig for contig, length in stated.items() if length != nearest.lengths[contig])
    known = " and ".join(f"{each.lengths[contig]:,} on {each}" for each in Assembly)
    raise InputError(
        f"{name} is on neither assembly: its header gives chromosome {contig} {stated[contig]:,} bases, against "
        f"{known}. {_TO_INSIST} and --assembly"
    )


def by_build(name: str, line: int, build: str) -> Evidence | None:
    """What a cell of a MAF's column NCBI_Build says, if anything."""
    try:
        assembly = assembly_of_build(build)
    except InputError:
        fault = f"the build {printable(build[:40])!r} is neither GRCh37 nor GRCh38"
        raise InputError(f"{name}, line {line}: {fault}. {_TO_INSIST} and --assembly") from None
    return Evidence(assembly, f"its build is given as {printable(build.strip())}") if assembly else None


def by_ref(name: str, samples: Iterable[Alleles], options: Options) -> Evidence:
    """What the first records say. No more of them are read than are needed."""
    releases = available_releases(options.assembly, options.release)
    releases += filter(None, [counterpart(releases[0])] if len(releases) == 1 else [])
    fits, records = {release.assembly: Fit() for release in releases}, 0
    for alleles in samples:
        records += len(alleles.pos)
        fits = {release.assembly: fits[release.assembly].plus(release, alleles) for release in releases}
        settled = [fit for fit in fits.values() if fit.checked >= ENOUGH]
        if len(settled) == len(fits) or any(fit.confirms for fit in settled):
            break
    confirmed = [assembly for assembly, fit in fits.items() if fit.confirms]
    words = ", and ".join(fit.words(assembly) for assembly, fit in fits.items())
    if named := options.assembly:
        if confirmed == [named.other] and fits[named.other].agree > 2:
            return Evidence(named.other, words)
        if fits[named].refutes:
            raise fits[named].refusal(name, named)
        return Evidence(named, fits[named].words(named) if fits[named].checked else "as you said; REF cannot tell")
    if len(confirmed) == 1:
        return Evidence(confirmed[0], fits[confirmed[0]].words(confirmed[0]))
    if not records:
        return Evidence(releases[0].assembly, "it has no records")
    partial = next((release for release in releases if not release.manifest.is_whole), None)
    raise InputError(
        f"cannot tell the assembly of {name}: it states none, {words}. Name it with --assembly GRCh37 or "
        f"--assembly GRCh38{f'. Mind that {how_to_cover(partial)}' if partial else ''}"
    )


def release_for(name: str, evidence: Evidence, options: Options) -> Release:
    found = f"{name} is on {evidence.assembly} ({evidence.words})"
    if options.assembly not in (None, evidence.assembly):
        raise InputError(f"{found}, not on {options.assembly}: use --assembly {evidence.assembly}")
    try:
        return find_release(evidence.assembly, options.release)
    except ReleaseError as error:
        raise ReleaseError(f"{found}, but {error}. Name a release of {evidence.assembly} with --release") from None


def _stated_length(assembly: Assembly, stated: dict[str, int]) -> Evidence:
    contig, length = next(iter(stated.items()))
    return Evidence(assembly, f"its header gives chromosome {contig} {length:,} bases")
