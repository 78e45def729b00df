"""Which assembly some variants are on: by what they state, else by their REF alleles. It is never guessed."""

import re
from collections.abc import Iterable, Sequence
from itertools import tee
from math import comb
from pathlib import Path
from typing import NamedTuple

from aloft_core.consequence.variants import Allele, Variant, parse_allele
from aloft_core.errors import InputError, ReleaseError
from aloft_core.genes.genome import ORIGIN, SLOT, Assembly
from aloft_lookup.resolve.releases import find_release, whole_counterpart
from aloft_schema.release.mapped_arrays import MappedSequence
from aloft_schema.release.reader import Release

ENOUGH = 50
"""REF alleles that settle the matter."""
FEWEST_TO_SWITCH = 3
"""REF alleles that must agree with the other assembly to overrule the one in use."""
_FEW = 8
_BY_CHANCE = 0.01
"""How often a record of the wrong assembly both falls on stored sequence and agrees with it."""
_STATEMENT = r"(?i)\b(NC_0000\d\d\.\d+|GRCh3[78]|hg19|hg38)\b"


class Evidence(NamedTuple):
    assembly: Assembly
    words: str


class Fit(NamedTuple):
    """How the REF alleles of some records agree with the sequence of one release."""

    records: int = 0
    checked: int = 0
    agree: int = 0

    @classmethod
    def of(cls, release: Release, alleles: Iterable[Allele | None], either_way: bool = False) -> "Fit":
        """Stops after `ENOUGH` checked alleles. With `either_way`, REF and ALT may be swapped."""
        read = MappedSequence(release).text
        records = checked = agree = 0
        for allele in alleles:
            # The mitochondrial genome is the same on both assemblies.
            if not isinstance(allele, Variant) or allele.chrom == "MT" or allele.chrom not in release.manifest.contigs:
                continue
            records += 1
            locus = ORIGIN[allele.chrom] + min(allele.pos, SLOT) - 1
            if allele.ref[:1].strip("N") and (stored := read(locus, locus + 1)) != "N":
                checked += 1
                agree += stored == allele.ref[0] or (either_way and stored == allele.alt[:1])
                if checked == ENOUGH:
                    break
        return cls(records, checked, agree)

    def plus(self, other: "Fit") -> "Fit":
        return Fit(*map(sum, zip(self, other, strict=True)))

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


def by_queries(release: Release, queries: Sequence[str | Allele], either_way: bool = False) -> Evidence | None:
    """What the first queries of a list say, if anything. `release` is the one that would answer otherwise."""
    alleles, again = tee(parse_allele(query) if isinstance(query, str) else query for query in queries)
    if (own := Fit.of(release, alleles, either_way)).confirms:
        return Evidence(release.assembly, own.words(release.assembly))
    statements = set(re.findall(_STATEMENT, " ".join(query for query in queries if isinstance(query, str))))
    if len(stated := set(filter(None, map(assembly_called, statements)))) == 1:
        return Evidence(stated.pop(), f"it names {min(statements)}")
    if len(queries) >= FEWEST_TO_SWITCH:
        other = whole_counterpart(release)
        fit = Fit.of(other, again, either_way)
        if fit.confirms and fit.agree >= FEWEST_TO_SWITCH:
            return Evidence(other.assembly, f"{fit.words(other.assembly)}, and {own.words(release.assembly)}")
    return None


def assembly_called(word: str) -> Assembly | None:
    """The assembly that a word names, or the one to which a chromosome's accession belongs."""
    for assembly in Assembly:
        if word.upper() in assembly.accessions.keys() - assembly.other.accessions:
            return assembly
    try:
        return Assembly.named(word.partition(".")[0])
    except InputError:
        return None


def release_for(name: str, evidence: Evidence, assembly: Assembly | None, folder: Path | None) -> Release:
    """The release for a file, unless the user named another assembly, or a release of it."""
    found = f"{name} is on {evidence.assembly} ({evidence.words})"
    if assembly not in (None, evidence.assembly):
        raise InputError(f"{found}, not on {assembly}: use --assembly {evidence.assembly}")
    try:
        return find_release(evidence.assembly, folder)
    except ReleaseError as error:
        raise ReleaseError(f"{found}, but {error}. Name a release of {evidence.assembly} with --release") from None
