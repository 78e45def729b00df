"""Which assembly a file is on: by what it states, else by its REF alleles. It is never guessed."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aloft_core.consequence.alleles import Alleles
from aloft_core.errors import InputError
from aloft_core.genes.genome import CONTIGS, Assembly, contig_named
from aloft_core.genes.sequence import UNKNOWN, encode
from aloft_lookup.resolve.assembly_fit import ENOUGH, FEWEST_TO_SWITCH, Evidence, Fit
from aloft_lookup.resolve.releases import available_releases, counterpart, how_to_cover
from aloft_lookup.text import printable
from aloft_lookup.vcf.stated_assembly import assembly_of_build
from aloft_schema.release.reader import Release

_HOW_TO_OVERRIDE = "To annotate it all the same, add --no-assembly-check"


class Options(NamedTuple):
    """What the user said about the release."""

    assembly: Assembly | None = None
    release: Path | None = None
    allow_partial: bool = False
    check_assembly: bool = True


def fit_of(release: Release, alleles: Alleles) -> Fit:
    """`Fit.of` for arrays, and of all of them."""
    rows = np.isin(alleles.contig, [CONTIGS.index(each) for each in release.manifest.contigs if each != "MT"])
    stored = release.annotation.sequence.codes(alleles.locus[rows])
    known = stored != UNKNOWN
    ref = encode("".join(ref[:1] or "N" for ref in alleles.ref[rows][known]).encode("ascii", "replace"))
    return Fit(len(stored), int((ref != UNKNOWN).sum()), int((ref == stored[known]).sum()))


def refusal(name: str, fit: Fit, assembly: Assembly) -> InputError:
    advice = f"If it is on {assembly.other}, use --assembly {assembly.other}"
    return InputError(f"{name} is not on {assembly}: {fit.words(assembly)}. {advice}. {_HOW_TO_OVERRIDE}")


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
        f"{known}. {_HOW_TO_OVERRIDE} and --assembly"
    )


def by_build(name: str, line: int, build: str) -> Evidence | None:
    """What a cell of a MAF's column NCBI_Build says, if anything."""
    try:
        assembly = assembly_of_build(build)
    except InputError:
        fault = f"the build {printable(build[:40])!r} is neither GRCh37 nor GRCh38"
        raise InputError(f"{name}, line {line}: {fault}. {_HOW_TO_OVERRIDE} and --assembly") from None
    return Evidence(assembly, f"its build is given as {printable(build.strip())}") if assembly else None


def by_ref(name: str, first_refs: Iterable[Alleles], options: Options) -> Evidence:
    """What the first records say. No more of them are read than are needed."""
    releases = available_releases(options.assembly, options.release)
    releases += filter(None, [counterpart(releases[0])] if len(releases) == 1 else [])
    fits, records = {release.assembly: Fit() for release in releases}, 0
    for alleles in first_refs:
        records += len(alleles.pos)
        fits = {release.assembly: fits[release.assembly].plus(fit_of(release, alleles)) for release in releases}
        settled = [fit for fit in fits.values() if fit.checked >= ENOUGH]
        if len(settled) == len(fits) or any(fit.confirms for fit in settled):
            break
    confirmed = [assembly for assembly, fit in fits.items() if fit.confirms]
    words = ", and ".join(fit.words(assembly) for assembly, fit in fits.items())
    if named := options.assembly:
        if confirmed == [named.other] and fits[named.other].agree >= FEWEST_TO_SWITCH:
            return Evidence(named.other, words)
        if fits[named].refutes:
            raise refusal(name, fits[named], named)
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


def _stated_length(assembly: Assembly, stated: dict[str, int]) -> Evidence:
    contig, length = next(iter(stated.items()))
    return Evidence(assembly, f"its header gives chromosome {contig} {length:,} bases")
