"""The commands that look things up."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from aloft_core.genes.genome import Assembly
from aloft_core.statuses import Status
from aloft_lookup.cli.options import AssemblyOption, FormatOption, ReleaseOption
from aloft_lookup.outputs.formats import Format, answer_lines, score_lines
from aloft_lookup.resolve.answers import Answer
from aloft_lookup.resolve.assembly_fit import release_for
from aloft_lookup.resolve.lookups import Lookup
from aloft_lookup.resolve.queries import Queries
from aloft_lookup.resolve.releases import available_releases, find_release


def variants(
    queries: Annotated[
        list[str] | None, typer.Argument(metavar="VARIANT...", help="Without any, or with -, they are read from input.")
    ] = None,
    assembly: AssemblyOption = None,
    release: ReleaseOption = None,
    form: FormatOption = Format.TABLE,
    explain: Annotated[bool, typer.Option("--explain", help="Say what moved each score, and weigh PVS1.")] = False,
) -> None:
    """Look up variants. This is what happens when no command is named.

    \b
    Examples:
      aloft-lookup chr18:51076674:C:T
      aloft-lookup SMAD4:p.Gln449Ter --explain
      aloft-lookup --assembly hg19 21:38877745:C:T --format json
      aloft-lookup --format tsv < variants.xlsx
    """
    if explain and form is Format.TSV:
        raise typer.BadParameter("--explain needs --format table or json")
    if queries and len(queries) == 1 and _is_gene(queries[0], assembly, release):
        return gene(queries[0], assembly, release, form)
    statuses = Counter[Status]()

    def noted(answers: Iterator[Answer]) -> Iterator[Answer]:
        for answer in answers:
            statuses[answer.status] += 1
            yield answer

    with ExitStack() as stack:
        asked = Queries(queries or [])
        if not queries or queries == ["-"]:
            from aloft_lookup.inputs.decoding import open_text
            from aloft_lookup.resolve.lists import VariantList

            asked = VariantList(stack.enter_context(open_text(Path("-"))), "the list")
        lookup = _lookup_for(asked, assembly, release)
        if form is not Format.TABLE and (long_list := asked.long_list()):
            from aloft_lookup.cli.long_lists import answer_texts

            for text, counted in answer_texts(long_list, lookup, form, explain):
                sys.stdout.write(text)
                statuses += counted
        else:
            answers = noted(asked.answers(lookup, details=form is Format.JSON, explain=explain))
            _print(answer_lines(answers, lookup, form, explain))
    if not statuses and not queries:
        raise typer.BadParameter("give a variant, such as 18:51076674:C:T, or a list of them on standard input")
    raise typer.Exit(0 if all(status.is_answered for status in statuses) else 1)


def gene(
    symbol: Annotated[str, typer.Argument(metavar="SYMBOL", help="A symbol, present or past, or an Ensembl ID.")],
    assembly: AssemblyOption = None,
    release: ReleaseOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """List every stop-gain substitution of a gene.

    \b
    Examples:
      aloft-lookup gene SMAD4
      aloft-lookup gene RUNX1 --assembly GRCh37 --format tsv
    """
    lookup = Lookup(find_release(assembly, release))
    found = lookup.gene(symbol)
    if form is Format.TABLE:
        from aloft_lookup.outputs.terminal import gene_summary

        _print(gene_summary(found, lookup.release))
    _print(score_lines(lookup.stops_in_gene(symbol), lookup.assembly, form))
    if found.get("sequence_known", 1) < 1:
        _warn_of_unknown_bases([found["gene"]], lookup)


def region(
    where: Annotated[str, typer.Argument(metavar="CHR:START-END", help="From 1, with both ends included.")],
    assembly: AssemblyOption = None,
    release: ReleaseOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """List every stop-gain substitution in a region.

    \b
    Examples:
      aloft-lookup region chr18:51,076,600-51,076,700
    """
    lookup = Lookup(find_release(assembly, release))
    _print(score_lines(lookup.stops_in_region(where), lookup.assembly, form))
    if genes := lookup.partly_known_genes(where):
        _warn_of_unknown_bases(genes, lookup)


def info(assembly: AssemblyOption = None, release: ReleaseOption = None, form: FormatOption = Format.TABLE) -> None:
    """Say which releases answer, and what they cover.

    \b
    Examples:
      aloft-lookup info
      aloft-lookup info --assembly GRCh38 --format json
    """
    from aloft_lookup.outputs.terminal import release_summary

    if form is Format.TSV:
        raise typer.BadParameter("info needs --format table or json")
    for each in available_releases(assembly, release):
        as_json = json.dumps({"folder": str(each.origin)} | each.origin_manifest._asdict())
        _print([as_json] if form is Format.JSON else release_summary(each))


def _is_gene(query: str, assembly: Assembly | None, folder: Path | None) -> bool:
    return re.fullmatch(r"[A-Za-z][\w.-]*", query) is not None and bool(
        find_release(assembly, folder).genes_named(query)
    )


def _lookup_for(asked: Queries, assembly: Assembly | None, folder: Path | None) -> Lookup:
    """Queries are judged as a whole. They choose the assembly, unless the user named one."""
    release = find_release(assembly, folder)
    if not (evidence := asked.evidence(release)):
        return Lookup(release, is_assumed=not (assembly or folder))
    if evidence.assembly is not release.assembly:
        release = release_for("the input", evidence, assembly, folder)
        print(f"The input is on {evidence.assembly} ({evidence.words}), and so are the answers.", file=sys.stderr)
    return Lookup(release)


def _warn_of_unknown_bases(genes: list[str], lookup: Lookup) -> None:
    from aloft_lookup.resolve.reasons import how_to_know, some_genes

    print(f"Stops may be missing in {some_genes(genes)}. {how_to_know(lookup.release)}.", file=sys.stderr)


def _print(lines: Iterable[str]) -> None:
    lines = iter(lines)
    while batch := list(islice(lines, 1000)):
        sys.stdout.write("\n".join(batch) + "\n")
