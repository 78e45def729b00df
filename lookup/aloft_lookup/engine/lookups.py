"""Look variants up: in the precomputed stops where they are there, and live where they are not."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice, starmap
from typing import TYPE_CHECKING, Any

from aloft_core.consequence.variants import CHR_M, Allele, StructuralVariant, Variant, chrom_spelled, parse_allele
from aloft_core.errors import InputError, UnsupportedNameError
from aloft_core.genes.codons import BASES
from aloft_core.genes.genome import SLOT, Assembly
from aloft_core.statuses import Status
from aloft_lookup.engine.answers import Answer, Pending
from aloft_lookup.engine.catalogue import Catalogue, UnknownNameError
from aloft_schema.columns.scores import ScoreRow, gravity
from aloft_schema.io.tables import printable
from aloft_schema.release.reader import Release

if TYPE_CHECKING:
    import pandas as pd

_QUERIES_AT_ONCE = 4096
_ALT_CODES = {base: code for code, base in enumerate(BASES)}
_ON_THE_RCRS = "the position was read on the rCRS, which hg19's own chrM is not"
_REGION = r"\s*([\w.]+)(?:[:\s]+(\d[\d,]{0,15})(?:\s*(?:-|\.\.|\s)\s*(\d[\d,]{0,15}))?)?\s*"


class Lookup(Catalogue):
    """Answers questions from one release. Threads can share it, and it can be sent to other processes."""

    def __reduce__(self) -> tuple[type, tuple[Release]]:
        return Lookup, (self.release,)

    def one(self, query: str | Allele, *, details: bool = True, explain: bool = False) -> Answer:
        """The answer for a variant, written in any form that the command line takes."""
        return next(self.many([query], details=details, explain=explain))

    def many(
        self, queries: Iterable[str | Allele], *, details: bool = False, explain: bool = False
    ) -> Iterator[Answer]:
        """An answer for each query, in order. A bad query gets a status, never an exception.

        `details` adds every annotation of every transcript, and `explain` what moved each score.
        """
        queries = iter(queries)
        while batch := list(islice(queries, _QUERIES_AT_ONCE)):
            yield from self._answers(batch, details or explain, explain)

    def annotate(self, frame: "pd.DataFrame") -> "pd.DataFrame":
        """A DataFrame with a variant in each row, with `aloft_status`, the scores and more as new columns."""
        from aloft_lookup.engine.frames import annotate_frame

        return annotate_frame(self.release, frame)

    def stops_in_gene(self, name: str) -> Iterator[ScoreRow]:
        """Every stop-gain substitution of a gene, in the order of the genome."""
        gene = self.gene(name)
        rows = self.release.stops_between(gene["chrom"], gene["start"], gene["end"])
        return (row for row in rows if row.gene_id == gene["gene_id"])

    def stops_in_region(self, region: str) -> Iterator[ScoreRow]:
        """Every stop-gain substitution in `CHR:START-END`, both ends included, or on a whole chromosome."""
        if not (match := re.fullmatch(_REGION, region)):
            raise InputError(f"cannot read the region {printable(region[:80])!r}: write it like 18:51076600-51076700")
        chrom = chrom_spelled(match[1])
        chrom = "MT" if chrom == CHR_M and self.assembly is Assembly.GRCH38 else chrom
        stretches = [(chrom, 1, SLOT)]
        if match[2]:
            first, last = (int(text.replace(",", "")) for text in (match[2], match[3] or match[2]))
            if last < first:
                raise InputError(f"the region ends at {last:,}, before it starts at {first:,}")
            stretches = self.assembly.stretches_on_x(chrom, first, last)
        lengths = self.release.manifest.contigs
        if not (covered := [each for each in stretches if each[1] <= lengths.get(each[0], -1)]):
            from aloft_lookup.engine.reasons import Reasons

            raise InputError(Reasons(self.release).unplaced(stretches[0][0], max(stretches[0][1], 1))[1])
        return chain.from_iterable(starmap(self.release.stops_between, covered))

    def _answers(self, queries: list[str | Allele], details: bool, explain: bool) -> Iterator[Answer]:
        alleles = [parse_allele(query) if isinstance(query, str) else _respelled(query) for query in queries]
        stored = self._stored(alleles) if self.release.has_table and not details else {}
        readings = [
            self._read(str(q), allele) for q, allele in zip(queries, alleles, strict=True) if allele not in stored
        ]
        live, remaining = iter(list[Answer]()), iter(readings)
        if pending := [each for reading in readings if isinstance(reading, list) for each in reading]:
            from aloft_lookup.engine.live import answered

            live = iter(answered(self.release, pending, details, explain))
        assembly, lof = self.assembly, Status.LOF
        for query, allele in zip(queries, alleles, strict=True):
            if rows := stored.get(allele):
                genes = sorted(rows, key=gravity) if len(rows) > 1 else rows
                answer = Answer(str(query), assembly, allele, lof, None, "precomputed", genes)
            elif isinstance(reading := next(remaining), Answer):
                answer = reading
            else:
                answer, *rest = islice(live, len(reading))
                answer = answer._replace(alternatives=rest) if rest else answer
            yield (
                answer.noting(_ON_THE_RCRS)
                if allele and allele.chrom == "MT" and assembly is Assembly.GRCH37
                else answer
            )

    def _stored(self, alleles: list[Allele | None]) -> dict[Any, list[ScoreRow]]:
        """The scores in the table of stops, by variant. One with a wrong REF finds none."""
        asked: defaultdict[str, dict[int, None]] = defaultdict(dict)
        for allele in alleles:
            if allele and allele.alt in _ALT_CODES:
                asked[allele.chrom][4 * allele.pos + _ALT_CODES[allele.alt]] = None
        stored = defaultdict(list)
        for chrom in asked.keys() & self.release.manifest.contigs:
            for row in self.release.stops_among(chrom, list(asked[chrom])):
                stored[row[:4]].append(row)
        return dict(stored)

    def _read(self, query: str, allele: Allele | None) -> list[Pending] | Answer:
        """Each allele that a query can mean, or the answer that says why it means none."""
        if allele:
            return [Pending(query, allele)]
        from aloft_lookup.engine.names import read_name

        try:
            return [Pending(query, *reading) for reading in read_name(self, query)]
        except InputError as error:
            status = Status.UNSUPPORTED if isinstance(error, UnsupportedNameError) else Status.INVALID
            elsewhere = isinstance(error, UnknownNameError) and not self.release.manifest.is_whole
            return Answer(query, self.assembly, None, Status.NOT_COVERED if elsewhere else status, str(error))


def _respelled(query: object) -> Allele | None:
    """A caller's own `Variant` may be spelled as in any VCF or MAF, or come from an array."""
    if isinstance(query, StructuralVariant):
        return StructuralVariant(
            chrom_spelled(str(query.chrom)), int(query.pos), query.ref, query.alt.upper(), int(query.end)
        )
    if isinstance(query, Variant):
        return Variant.spelled(str(query.chrom), int(query.pos) - (not query.ref), query.ref, query.alt)
    return parse_allele(str(query))
