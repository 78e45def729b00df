"""Look variants up: in the precomputed stops where they are there, and live where they are not."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice, starmap
from typing import TYPE_CHECKING, Any

from aloft_core.consequence.variants import CHR_M, Allele, chrom_spelled
from aloft_core.errors import InputError
from aloft_core.genes.codons import BASES
from aloft_core.genes.genome import SLOT, Assembly
from aloft_core.statuses import Status
from aloft_lookup.resolve.answers import Answer, Pending, most_severe_of, names_scored_transcript
from aloft_lookup.resolve.query_reader import QueryReader
from aloft_lookup.text import printable
from aloft_schema.columns.scores import ScoreRow, severity_rank
from aloft_schema.release.reader import Release

if TYPE_CHECKING:
    import pandas as pd

    from aloft_lookup.resolve.other_assembly import OtherAssembly

QUERIES_AT_ONCE = 4096
_ALT_CODES = {base: code for code, base in enumerate(BASES)}
_ON_THE_RCRS = "the position was read on the rCRS, which hg19's own chrM is not"
_REGION = r"\s*([\w.]+)(?:[:\s]+(\d[\d,]{0,15})(?:\s*(?:-|\.\.|\s)\s*(\d[\d,]{0,15}))?)?\s*"


class Lookup(QueryReader):
    """Answers questions from one release. Threads can share it, and it can be sent to other processes."""

    def __init__(self, release: Release, is_assumed: bool = False) -> None:
        """`is_assumed` says that the user named no assembly, and may have meant the other one."""
        super().__init__(release)
        self.is_assumed = is_assumed

    def __reduce__(self) -> tuple[type, tuple[Release, bool]]:
        return Lookup, (self.release, self.is_assumed)

    def one(self, query: str | Allele, *, details: bool = True, explain: bool = False) -> Answer:
        """The answer for a variant, written in any form that the command line takes."""
        return next(self.many([query], details=details, explain=explain))

    def many(
        self, queries: Iterable[str | Allele], *, details: bool = False, explain: bool = False
    ) -> Iterator[Answer]:
        """An answer for each query, in order. A bad query gets a status, never an exception.

        `details` adds every annotation of every transcript and the other assembly, and `explain` what moved each score.
        """
        queries, details = iter(queries), details or explain
        while batch := list(islice(queries, QUERIES_AT_ONCE)):
            answers = self._answers(batch, details, explain)
            yield from map(self.with_other_assembly, answers) if details else answers

    def with_other_assembly(self, answer: Answer) -> Answer:
        """An answer that came without details, with the same change on the other assembly."""
        return self._other_assembly.added_to(answer)

    def annotate(self, frame: "pd.DataFrame") -> "pd.DataFrame":
        """A DataFrame with a variant in each row, with `aloft_status`, the scores and more as new columns."""
        from aloft_lookup.resolve.frames import annotate_frame

        return annotate_frame(self, frame)

    def stops_in_gene(self, name: str) -> Iterator[ScoreRow]:
        """Every stop-gain substitution of a gene, in the order of the genome."""
        gene = self.gene(name)
        rows = self.release.stops_between(gene["chrom"], gene["start"], gene["end"])
        return (row for row in rows if row.gene_id == gene["gene_id"])

    def stops_in_region(self, region: str) -> Iterator[ScoreRow]:
        """Every stop-gain substitution in `CHR:START-END`, both ends included, or on a whole chromosome."""
        return chain.from_iterable(starmap(self.release.stops_between, self._stretches(region)))

    def partly_known_genes(self, region: str) -> list[str]:
        """The genes of a region that have coding bases which are not stored, so that stops may be missing."""
        if self.release.manifest.known_share >= 1:
            return []
        sql = "SELECT gene FROM genes WHERE chrom = ? AND end >= ? AND start <= ? AND sequence_known < 1 ORDER BY start"
        return [gene for stretch in self._stretches(region) for (gene,) in self.release.query(sql, stretch)]

    def _stretches(self, region: str) -> list[tuple[str, int, int]]:
        """The chromosome, first and last position of a region. Its pseudoautosomal parts are on X."""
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
            from aloft_lookup.resolve.reasons import Reasons

            raise InputError(Reasons(self.release).unplaced(stretches[0][0], max(stretches[0][1], 1))[1])
        return covered

    @cached_property
    def _other_assembly(self) -> "OtherAssembly":
        from aloft_lookup.resolve.other_assembly import OtherAssembly

        return OtherAssembly(self.release)

    def _answers(self, queries: list[str | Allele], details: bool, explain: bool) -> list[Answer]:
        alleles = list(map(self._by_position, queries))
        named = {index: self._by_name(str(queries[index])) for index, allele in enumerate(alleles) if not allele}
        for index, reading in named.items():
            if isinstance(reading, list) and len(reading) == 1:
                alleles[index] = reading[0].allele
        stored = self._stored(alleles) if self.release.manifest.has_stops and not details else {}

        answers: list[Any] = [None] * len(queries)
        waiting: dict[int, list[Pending]] = {}
        assembly, lof = self.assembly, Status.LOF
        for index, (query, allele) in enumerate(zip(queries, alleles, strict=True)):
            rows, found = stored.get(allele), named.get(index)
            if isinstance(found, Answer):
                answers[index] = found
            elif rows and not (found and _spares(rows[0], found[0])):
                genes = sorted(rows, key=severity_rank) if len(rows) > 1 else rows
                how_read = found[0][2:] if found else ()
                answers[index] = Answer(str(query), assembly, allele, lof, None, "precomputed", genes, (), *how_read)
            elif found:
                waiting[index] = found
            elif allele:
                waiting[index] = [Pending(str(query), allele)]
        if waiting:
            answers = self._with_live(answers, waiting, details, explain)
        if assembly is Assembly.GRCH37:
            for index in (index for index, allele in enumerate(alleles) if allele and allele.chrom == "MT"):
                answers[index] = answers[index].noting(_ON_THE_RCRS)
        return answers

    def _with_live(
        self, answers: list[Any], waiting: dict[int, list[Pending]], details: bool, explain: bool
    ) -> list[Answer]:
        from aloft_lookup.resolve.live import answered
        from aloft_lookup.resolve.wrong_assembly import checked_for_assembly

        live = iter(answered(self.release, list(chain.from_iterable(waiting.values())), details, explain))
        for index, pending in waiting.items():
            answers[index] = next(live) if len(pending) == 1 else most_severe_of(islice(live, len(pending)))
        return checked_for_assembly(self.release, answers, self.is_assumed)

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


def _spares(row: ScoreRow, named: Pending) -> bool:
    """Whether a stop spares the named transcript. Only the engine can say what it does there."""
    return names_scored_transcript(named) and str(named.named_transcript) not in row.transcripts
