"""Look variants up: in the precomputed stops where they are there, and live where they are not."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice, starmap
from typing import TYPE_CHECKING, Any

from aloft_core.consequence.variants import Variant
from aloft_core.errors import InputError, UnsupportedNameError
from aloft_core.genes.codons import BASES
from aloft_core.genes.genome import SLOT, Assembly, contig_named
from aloft_lookup.engine.answers import Answer, Status, least_benign_first
from aloft_lookup.engine.catalogue import Catalogue, UnknownNameError
from aloft_lookup.engine.placement import Placer
from aloft_schema.columns.scores import ScoreRow
from aloft_schema.io.tables import printable
from aloft_schema.release.reader import Release

if TYPE_CHECKING:
    import pandas as pd

    from aloft_lookup.engine.live import LiveScorer

_QUERIES_AT_ONCE = 4096
_ALT_CODES = {base: code for code, base in enumerate(BASES)}
_ON_THE_RCRS = "the position was read on the rCRS, which hg19's own chrM is not"
_REGION = r"\s*([\w.]+)(?:[:\s]+(\d[\d,]{0,15})(?:\s*(?:-|\.\.|\s)\s*(\d[\d,]{0,15}))?)?\s*"


class Lookup(Catalogue):
    """Answers questions from one release. Threads can share it, and it can be sent to other processes."""

    def __reduce__(self) -> tuple[type, tuple[Release]]:
        return Lookup, (self.release,)

    @cached_property
    def live(self) -> "LiveScorer":
        from aloft_lookup.engine.live import LiveScorer

        return LiveScorer(self.release)

    def one(self, query: str | Variant, *, details: bool = True, explain: bool = False) -> Answer:
        """The answer for a variant, written in any form that the command line takes."""
        return next(self.many([query], details=details, explain=explain))

    def many(
        self, queries: Iterable[str | Variant], *, details: bool = False, explain: bool = False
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
        chrom = contig_named(match[1]) or match[1]
        stretches = [(chrom, 1, SLOT)]
        if match[2]:
            first, last = (int(text.replace(",", "")) for text in (match[2], match[3] or match[2]))
            if last < first:
                raise InputError(f"the region ends at {last:,}, before it starts at {first:,}")
            stretches = self.assembly.stretches_on_x(chrom, first, last)
        refusals = [
            Placer(self.release).refusal(Variant(contig, max(start, 1), "N", "A")) for contig, start, _ in stretches
        ]
        if refusals[0] and all(refusals):
            raise InputError(refusals[0][1])
        return chain.from_iterable(starmap(self.release.stops_between, stretches))

    def _answers(self, queries: list[str | Variant], details: bool, explain: bool) -> Iterator[Answer]:
        variants = [query if isinstance(query, Variant) else Variant.parse(str(query)) for query in queries]
        stored = {} if details else self._stored(variants)
        others = [self._read(str(q), v) for q, v in zip(queries, variants, strict=True) if v not in stored]
        to_judge = [answer for meanings in others for answer in meanings if answer.status is Status.LOF]
        judged, remaining = iter(self.live.judge(to_judge, details, explain) if to_judge else ()), iter(others)
        assembly, lof = self.assembly, Status.LOF
        for query, variant in zip(queries, variants, strict=True):
            if rows := stored.get(variant):
                answer = Answer(str(query), assembly, variant, lof, None, "precomputed", least_benign_first(rows))
            else:
                answer, *rest = (next(judged) if each.status is lof else each for each in next(remaining))
                answer = answer._replace(alternatives=rest) if rest else answer
            if variant and variant.chrom == "MT" and assembly is Assembly.GRCH37:
                answer = answer._replace(note="; ".join(filter(None, (answer.note, _ON_THE_RCRS))))
            yield answer

    def _stored(self, variants: list[Variant | None]) -> dict[Any, list[ScoreRow]]:
        """The precomputed scores, by variant. One with a wrong REF finds none."""
        asked: defaultdict[str, dict[int, None]] = defaultdict(dict)
        for chrom, pos, _, alt in filter(None, variants):
            if alt in _ALT_CODES:
                asked[chrom][4 * int(pos) + _ALT_CODES[alt]] = None
        stored = defaultdict(list)
        for chrom in asked.keys() & self.release.manifest.contigs:
            for row in self.release.stops_among(chrom, list(asked[chrom])):
                # The table knows stops only, and a lost splice site may be the graver change.
                if "also_splice_site" not in (row.flags or ""):
                    stored[row[:4]].append(row)
        return dict(stored)

    def _read(self, query: str, variant: Variant | None) -> list[Answer]:
        """An answer for each change that a query can mean. Those with the status `lof` are still to be judged."""
        placer = Placer(self.release)
        if variant:
            return [placer.placed(query, variant)]
        from aloft_lookup.engine.names import read_name

        try:
            readings = read_name(self, query)
        except InputError as error:
            status = Status.UNSUPPORTED if isinstance(error, UnsupportedNameError) else Status.INVALID
            elsewhere = isinstance(error, UnknownNameError) and not self.release.manifest.is_whole
            return [Answer(query, self.assembly, None, Status.NOT_COVERED if elsewhere else status, str(error))]
        return [
            placer.placed(query, variant)._replace(named_transcript=transcript, named_refseq=refseq, note=note)
            for variant, transcript, refseq, note in readings
        ]
