"""From one ALT of a record to a `Site`: where it is, what is known of it, and who carries it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array
from aloft_core.consequence.edits import Edit
from aloft_core.consequence.placement import is_deletion, is_duplication
from aloft_core.consequence.splicing import STRUCTURAL
from aloft_core.consequence.truncations import allele_key
from aloft_core.genes.genome import SLOT, place
from aloft_core.knowledge.known_alleles import AlleleKind
from aloft_lookup.report.alleles import Assertion, Site
from aloft_lookup.report.frequencies import FileFrequencies, Frequency
from aloft_lookup.report.genotypes import Record, failed_filters
from aloft_lookup.report.people import Person
from aloft_lookup.vcf.symbolic_alleles import last_base
from aloft_lookup.vcf.text import ALT, CHROM, FILTER, ID, INFO, POS, REF
from aloft_schema.release.reader import Release

is_spelled_out = re.compile("[ACGT]+", re.IGNORECASE).fullmatch


class Alt(NamedTuple):
    """One ALT of a record."""

    record: Record
    number: int
    """From 0."""
    locus: int
    """Of POS."""


class SiteReader:
    def __init__(self, release: Release, header: str, people: list[Person], samples: int) -> None:
        self.frequencies = FileFrequencies(header)
        self.has_genotypes = False
        """Whether any record that was read has GT."""
        self.everyone = np.zeros(samples, bool)
        self.everyone[[person.number for person in people]] = True
        self._people = len(people)
        self._assembly = release.assembly
        self._annotation = release.annotation
        self._transcriptome = release.engine.transcriptome
        self._families = {person.number: person.family for person in people if person.family}

    def site(
        self, alt: Alt, samples: Array, key: int | None = None, *, has_unique_id: bool = True, is_swapped: bool = False
    ) -> Site:
        """With the calls of the samples in a mask. `key` is given if it is known already."""
        columns = alt.record.columns
        locus = alt.locus
        pos = int(columns[POS])
        ref = columns[REF]
        bases = columns[ALT].split(",")[alt.number]
        end = max(last_base(pos, bases.upper(), alt.number, columns[INFO]), pos + len(ref) - 1)
        key = self.key(locus, ref, bases) if key is None else key
        contig = place(locus)[0]
        in_par = contig == "X" and self._assembly.in_par("X", locus, locus + 1)
        is_symbolic_deletion = bases[:1] == "<" and (is_deletion(bases.upper()) or _says_deletion(columns))
        population = self._annotation.population
        listed = _row_of(population.key, key)
        in_the_file = None if is_swapped else self.frequencies.of(columns, alt.number)
        frequencies = filter(None, (*self._known_frequencies(key), in_the_file))
        site = Site(
            chrom=columns[CHROM],
            pos=pos,
            id=columns[ID],
            ref=ref,
            alt=bases,
            failed=failed_filters(columns[FILTER]),
            end=end,
            locus=locus,
            ploidy_class=contig if contig in ("X", "Y", "MT") and not in_par else "",
            is_pseudoautosomal=in_par,
            is_deletion=bool(is_symbolic_deletion or (bases.isalpha() and len(ref) - len(bases) >= STRUCTURAL)),
            has_unique_id=has_unique_id,
            is_swapped=is_swapped,
            key=key if key >= 0 else (locus, end - pos, bases),
            clinvar=self._assertion(key),
            frequency=max(frequencies, key=lambda each: each.value, default=None),
            is_listed_as_common=listed >= 0 and population.is_listed_as_common.item(listed),
        )
        if alt.record.has_genotypes:
            self.has_genotypes = True
            self._add_calls(site, alt, samples)
        return site

    def key(self, locus: int, ref: str, alt: str) -> int:
        """The `allele_key`, or -1 for an allele that is not spelled out."""
        if not (is_spelled_out(ref) and is_spelled_out(alt)):
            return -1
        edit = self._transcriptome.edit(locus, ref.upper(), alt.upper())
        return allele_key(edit.start, edit.ref, edit.alt)

    def edit(self, site: Site) -> Edit | None:
        """None for a symbolic allele other than a deletion or duplication with an extent."""
        if is_spelled_out(site.alt) and site.ref.isalpha():
            return self._transcriptome.edit(site.locus, site.ref.upper(), site.alt.upper())
        start, end = site.locus + 1, _reach(site)
        if start < end and is_deletion(site.alt.upper()):
            return self._transcriptome.deletion(start, end)
        if start < end and is_duplication(site.alt.upper()):
            return self._transcriptome.duplication(start, end)
        return None

    def mask(self, samples: Iterable[int]) -> Array:
        mask = np.zeros_like(self.everyone)
        mask[list(samples)] = True
        return mask

    def _add_calls(self, site: Site, alt: Alt, samples: Array) -> None:
        if site.is_swapped:
            allele = 0
            calls = alt.record.calls_of(allele, np.flatnonzero(samples).tolist())
        else:
            allele = alt.number + 1
            calls = alt.record.calls(allele, samples)
        # Callers of copy number often give what they found in other fields, and leave GT empty.
        may_lack_gt = site.is_symbolic and len(alt.record.keys) > 1 and len(calls) == self._people
        if may_lack_gt and not any(call.genotype.strip("./|") for call in calls.values()):
            return
        site.calls = {sample: call for sample, call in calls.items() if call.haplotypes}
        if len(site.calls) < len(calls):
            site.uncalled = [sample for sample, call in calls.items() if call.is_partial and not call.haplotypes]
        if self._families:
            relatives = {relative for sample in site.calls for relative in self._families.get(sample, ())}
            site.other_calls = alt.record.calls_of(allele, relatives - site.calls.keys())

    def _assertion(self, key: int) -> Assertion | None:
        known = self._annotation.clinvar
        if (row := _row_of(known.key, key)) < 0:
            return None
        return Assertion(
            significance=known.significances.item(known.significance.item(row)),
            variation_id=known.variation_id.item(row),
            stars=known.stars.item(row),
            is_pathogenic=known.pathogenic.item(row),
            is_benign=known.is_benign(np.array(row)).item(),
            kind=AlleleKind(known.kind.item(row)),
        )

    def _known_frequencies(self, key: int) -> Iterator[Frequency]:
        for known in (self._annotation.population, self._annotation.frequency):
            if (row := _row_of(known.key, key)) >= 0 and not np.isnan(value := known.value.item(row)):
                yield Frequency(float(f"{value:.7g}"), "release")


def _reach(site: Site) -> int:
    """The locus after its last base. A symbolic allele may claim more than is left of its chromosome."""
    return min(site.locus + site.length + 1, (site.locus // SLOT + 1) * SLOT)


def _row_of(keys: Array, key: int) -> int:
    row = int(keys.searchsorted(key)) if len(keys) else 0
    return row if row < len(keys) and keys.item(row) == key else -1


def _says_deletion(columns: list[str]) -> bool:
    return "," not in columns[ALT] and "SVTYPE=DEL" in columns[INFO].split(";")
