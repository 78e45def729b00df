"""The sample columns of a record: who carries an allele, on which haplotypes, and on what evidence."""

import re
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from aloft_core.errors import InputError
from aloft_lookup.vcf.text import ALT, CHROM, FILTER, FORMAT, POS
from aloft_schema.io.tables import printable

_GENOTYPE = re.compile(r"[/|]?(?:\d{1,9}|\.)(?:[/|](?:\d{1,9}|\.))*", re.ASCII)
_REFERENCE = frozenset({"0/0", "0|0", "0/0:", "0|0:"})
_PHASE_SETS = ("PS", "PID", "PSL")
_WHOLE_CONTIG = ""
"""The phase set of phased genotypes that name none. By the VCF specification, they are all in one."""


class Phase(StrEnum):
    CIS = "cis"
    TRANS = "trans"
    UNKNOWN = "unknown"


class Call(NamedTuple):
    """One person's genotype, seen from one of the record's alleles."""

    genotype: str
    record: int
    ploidy: int
    haplotypes: frozenset[int]
    """The places in the genotype that hold the allele."""
    is_partial: bool
    """Another place is missing, as in `./1`."""
    phase_set: str | None
    failed: tuple[str, ...]
    """The filters that the record (FILTER) or this genotype (FT) failed."""
    quality: float | None
    depth: float | None
    balance: float | None
    """The allele's share of the reads."""

    @property
    def is_on_every_copy(self) -> bool:
        return len(self.haplotypes) == self.ploidy

    def phase_with(self, other: "Call") -> Phase:
        """In trans means that the two alleles leave no copy untouched."""
        if self.ploidy != other.ploidy or self.ploidy == 1:
            return Phase.UNKNOWN
        if self.is_on_every_copy or other.is_on_every_copy:
            return Phase.TRANS
        is_phased = self.phase_set is not None and self.phase_set == other.phase_set
        if not (is_phased or self.record == other.record):
            return Phase.UNKNOWN
        if len(self.haplotypes | other.haplotypes) == self.ploidy:
            return Phase.TRANS
        return Phase.CIS if self.haplotypes == other.haplotypes else Phase.UNKNOWN


class Limits(NamedTuple):
    """Below these, a genotype is poor. A value that the file does not give fails nothing."""

    quality: float = 20
    depth: float = 10
    balance: float = 0.2

    def missed_by(self, call: Call, *, is_single_copy: bool, is_mitochondrial: bool) -> list[str]:
        """One copy gets half the reads of two, and heteroplasmy can be at any level."""
        share = len(call.haplotypes) / call.ploidy
        balance = self.balance and (1 - self.balance if share == 1 else self.balance * min(2 * share, 1))
        checks = {
            "low_gq": (call.quality, self.quality),
            "low_dp": (call.depth, self.depth / 2 if is_single_copy else self.depth),
            "allele_balance": (call.balance, 0 if is_mitochondrial else balance),
        }
        return [name for name, (value, least) in checks.items() if value is not None and value < least]


class Genotypes(NamedTuple):
    calls: dict[int, Call]
    """By the number of the sample."""
    missing: list[int]
    """The samples that may carry the allele for all that the file says."""


def read_genotypes(columns: list[str], record: int, allele: int, samples: list[int]) -> Genotypes | None:
    """The carriers among some samples of the ALT with this number (from 1), or None if the record has no GT."""
    keys = columns[FORMAT].split(":") if samples else []
    if "GT" not in keys:
        return None
    cells, found, seen = columns[FORMAT + 1 :], Genotypes({}, []), dict[str, Call | bool]()
    for sample in [each for each in samples if cells[each][:4] not in _REFERENCE]:
        if (cell := cells[sample]) not in seen:
            seen[cell] = _call(columns, dict(zip(keys, cell.split(":"), strict=False)), record, allele)
        if isinstance(call := seen[cell], Call):
            found.calls[sample] = call
        elif call:
            found.missing.append(sample)
    return found


def failed_filters(cell: str) -> tuple[str, ...]:
    return tuple(name for name in cell.strip().split(";") if name.upper() not in ("PASS", ".", ""))


def _call(columns: list[str], fields: dict[str, str], record: int, allele: int) -> Call | bool:
    """A carrier's call. For anyone else: whether some of the genotype is missing."""
    genotype, count = fields.get("GT", "").strip() or ".", columns[ALT].count(",") + 2
    alleles = _alleles(genotype)
    if not alleles or any(each is not None and each >= count for each in alleles):
        place, shown = printable(f"{columns[CHROM]}:{columns[POS]}"), printable(genotype[:40])
        raise InputError(f"the record at {place} has the genotype {shown!r}, which does not number its {count} alleles")
    if allele not in alleles:
        return None in alleles
    alleles, phase_set = _phased(genotype, alleles, fields, columns[FORMAT])
    reads = [_number(each) for each in fields.get("AD", "").split(",")]
    total = sum(each or 0 for each in reads) if len(reads) == count and reads[allele] is not None else None
    depth = _number(fields.get("DP", ""))
    return Call(
        genotype=genotype,
        record=record,
        ploidy=len(alleles),
        haplotypes=frozenset(place for place, each in enumerate(alleles) if each == allele),
        is_partial=None in alleles,
        phase_set=phase_set,
        failed=tuple(dict.fromkeys(failed_filters(columns[FILTER]) + failed_filters(fields.get("FT", "")))),
        quality=_number(fields.get("GQ", "")),
        depth=total if depth is None else depth,
        balance=(reads[allele] or 0) / total if total else None,
    )


@lru_cache(maxsize=1024)
def _alleles(genotype: str) -> tuple[int | None, ...]:
    """Empty if it is no genotype."""
    if not _GENOTYPE.fullmatch(genotype):
        return ()
    return tuple(None if each == "." else int(each) for each in re.findall(r"[^/|]+", genotype))


def _phased(
    genotype: str, alleles: tuple[int | None, ...], fields: dict[str, str], keys: str
) -> tuple[tuple[int | None, ...], str | None]:
    """The alleles in the order of the haplotypes, and the phase set in which that order holds."""
    if "/" not in genotype:
        if named := [fields[key] for key in _PHASE_SETS if fields.get(key, "").strip(".,")]:
            return alleles, named[0]
        # Where a record has a field for the set and leaves it empty, to assume one could hide a pair in trans.
        return alleles, None if set(keys.split(":")) & set(_PHASE_SETS) else _WHOLE_CONTIG
    # GATK keeps the phase that reads show in fields of its own.
    if alleles == (0, 1) and fields.get("PGT") in ("0|1", "1|0") and fields.get("PID", ".") != ".":
        return _alleles(fields["PGT"]), fields["PID"]
    return alleles, None


def _number(text: str) -> float | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return (int(value) if value.is_integer() else value) if 0 <= value < 1e15 else None
