"""Look variants up: in the precomputed stops where they are there, and live where they are not."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice, starmap
from typing import TYPE_CHECKING, Any

from aloft_core.consequence.variants import LONGEST_ALLELE, Variant
from aloft_core.errors import InputError
from aloft_core.genes.codons import BASES
from aloft_core.genes.genome import SLOT, Assembly, contig_named
from aloft_lookup.engine.answers import Answer, Status, least_benign_first
from aloft_lookup.engine.releases import counterpart, how_to_cover
from aloft_schema.io.tables import printable
from aloft_schema.release.layout import ScoreRow
from aloft_schema.release.reader import Release

if TYPE_CHECKING:
    import pandas as pd

    from aloft_lookup.engine.live import LiveScorer

_QUERIES_AT_ONCE = 4096
_ALT_CODES = {base: code for code, base in enumerate(BASES)}
_ON_THE_RCRS = "the position was read on the rCRS, which hg19's own chrM is not"
_NOT_PRIMARY = r"(?i)(chr)?(Un|\w+_(alt|random|fix|decoy|hap\d+)$|GL\d|KI\d|JH\d|HG\d|HS|HLA|EBV|N[CTW]_)"
_REGION = r"\s*([\w.]+)(?:[:\s]+(\d[\d,]{0,15})(?:\s*(?:-|\.\.|\s)\s*(\d[\d,]{0,15}))?)?\s*"


class Lookup:
    """Answers questions from one release. Threads can share it, and it can be sent to other processes."""

    def __init__(self, release: Release) -> None:
        self.release, self.assembly = release, release.assembly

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

        return annotate_frame(self, frame)

    def gene(self, name: str) -> dict[str, Any]:
        """The row of `genes` for a symbol, present or past, or an Ensembl ID."""
        genes = self.release.genes_named(name)
        if len(genes) > 1:
            choices = ", ".join(f"{gene['gene_id']} ({gene['gene']})" for gene in genes)
            raise InputError(f"{printable(name)} can mean several genes: {choices}. Give one of these IDs")
        if not genes:
            raise UnknownNameError(self._unknown("gene", name, self.suggestions(name)))
        return genes[0]

    def transcript(self, name: str) -> dict[str, Any]:
        """The row of `transcripts` for an Ensembl ID, or the RefSeq accession of a MANE transcript."""
        if not (transcripts := self.release.transcripts_named(name)):
            unknown = self._unknown("coding transcript", name, [])
            if re.match("(?i)[NX][MR]_", name):
                limit = "a RefSeq accession is known only where MANE pairs it with a transcript of the release"
                unknown = f"{limit}; otherwise give the Ensembl transcript or the position. ALoFT {unknown}"
            raise UnknownNameError(unknown)
        return transcripts[0]

    def suggestions(self, name: str) -> list[str]:
        """The symbols that a mistyped one may have meant."""
        from difflib import get_close_matches

        sql = "SELECT name FROM gene_names WHERE rank < 2 AND abs(length(name) - ?) < 3 AND name NOT LIKE 'ENSG%'"
        symbols = [symbol for (symbol,) in self.release.query(sql, (len(name),))]
        return get_close_matches(name.upper(), symbols, cutoff=0.75)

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
        refusals = [self._refusal(Variant(contig, max(start, 1), "N", "A")) for contig, start, _ in stretches]
        if refusals[0] and all(refusals):
            raise InputError(refusals[0][1])
        return chain.from_iterable(starmap(self.release.stops_between, stretches))

    def _unknown(self, kind: str, name: str, suggestions: list[str]) -> str:
        hint = f" (did you mean {' or '.join(suggestions)}?)" if suggestions else ""
        limit = "" if self.release.manifest.is_whole else f": {how_to_cover(self.release)}"
        return f"found no {kind} named {printable(name[:80])}{hint}{limit}"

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
        if variant:
            return [self.placed(query, variant)]
        from aloft_lookup.engine.names import answers_named

        return answers_named(self, query)

    def placed(self, query: str, variant: Variant) -> Answer:
        """An answer that refuses a variant outright, or one with the status `lof` that is still to be judged."""
        chrom, pos, ref, alt = variant
        # A caller's own `Variant` may be spelled as in any VCF or MAF, or come from an array.
        placed = variant = Variant.spelled(str(chrom), int(pos) - (not ref), ref, alt)
        if variant.chrom == "Y":
            placed = Variant(*self.assembly.on_x(variant.chrom, variant.pos), variant.ref, variant.alt)
        if refusal := self._refusal(placed):
            return Answer(query, self.assembly, variant, *refusal)
        note = None if placed == variant else f"{variant} is pseudoautosomal, and is scored on X"
        return Answer(query, self.assembly, placed, Status.LOF, note=note)

    def _refusal(self, variant: Variant) -> tuple[Status, str] | None:
        chrom, pos, ref, alt = variant
        length = self.release.manifest.contigs.get(chrom)
        if length is None and contig_named(chrom) is None:
            if re.match(_NOT_PRIMARY, chrom):
                return Status.NOT_COVERED, f"{chrom} is not a primary chromosome, and no release covers it"
            return Status.INVALID, f"unknown chromosome {printable(chrom[:40])}: use 1 to 22, X, Y or MT"
        if pos < 1 or pos + len(ref) - 1 > (length or self.assembly.lengths[chrom]):
            span = f"1 to {length or self.assembly.lengths[chrom]:,} on {self.assembly}"
            return Status.INVALID, f"position {pos:,} is beyond the end of chromosome {chrom}, which runs from {span}"
        if length is None:
            return Status.NOT_COVERED, self._not_covered(chrom)
        if max(len(ref), len(alt)) > LONGEST_ALLELE:
            return Status.UNSUPPORTED, f"alleles of more than {LONGEST_ALLELE:,} bases are not assessed"
        if ref.strip("ACGTN") or not (variant.is_spelled_out or re.fullmatch(r"[ACGTNRYKMSWBDHV.*]+|.*[][<].+", alt)):
            return Status.INVALID, "an allele must be written in the bases A, C, G and T, or as - for none"
        if not variant.is_spelled_out:
            return Status.UNSUPPORTED, f"the allele {printable(alt[:40])} is symbolic or ambiguous, and is not assessed"
        return (Status.INVALID, "REF and ALT are the same") if ref == alt else None

    def _not_covered(self, chrom: str) -> str:
        reason = f"chromosome {chrom} is not covered: {how_to_cover(self.release)}"
        if chrom in self._counterpart_contigs and not self.release.manifest.is_whole:
            return f"{reason}. If the position is on {self.assembly.other}, add --assembly {self.assembly.other}"
        return reason

    @cached_property
    def _counterpart_contigs(self) -> dict[str, int]:
        other = counterpart(self.release)
        return other.manifest.contigs if other else {}


class UnknownNameError(InputError):
    """The release has no such gene or transcript."""
