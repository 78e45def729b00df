"""The command's options."""

import sys
from collections.abc import Iterable
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from aloft_lookup.annotate.formats import is_compressed
from aloft_lookup.cli.annotate import AllowPartialOption, NoAssemblyCheckOption, output_option, streaming_options
from aloft_lookup.cli.options import AssemblyOption, ReleaseOption
from aloft_lookup.report.people import Sex, people_of
from aloft_schema.io.outputs import STANDARD, is_stream, opened, published, refuse_same


class Form(StrEnum):
    HTML = "html"
    TSV = "tsv"
    JSON = "json"


def report(
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", readable=False, help="A VCF or BCF; - for standard input.")
    ],
    output: Annotated[Path, output_option(".html, .tsv or .json")] = STANDARD,
    form: Annotated[
        Form | None,
        typer.Option("--format", "-f", case_sensitive=False, help="Without it: HTML, or on a terminal TSV."),
    ] = None,
    sample: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Report on this sample only. It can be repeated.")
    ] = None,
    sex: Annotated[
        Sex, typer.Option(case_sensitive=False, help="The sex of every sample that --sex-table does not list.")
    ] = Sex.UNKNOWN,
    sex_table: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Columns sample and sex, or PLINK's .fam, .ped or .psam.")
    ] = None,
    min_gq: Annotated[float, typer.Option(min=0, metavar="N", help="Set apart genotypes of lower quality.")] = 20,
    min_dp: Annotated[float, typer.Option(min=0, metavar="N", help="Set apart genotypes with fewer reads.")] = 10,
    min_balance: Annotated[
        float, typer.Option(min=0, max=0.5, metavar="SHARE", help="Set apart heterozygotes in less of the reads.")
    ] = 0.2,
    groups: Annotated[
        Path | None,
        typer.Option(metavar="DIR", file_okay=False, help="Also write group files for REGENIE and SAIGE there."),
    ] = None,
    ids_by_position: Annotated[
        bool, typer.Option("--ids-by-position", help="For REGENIE, name variants CHROM:POS:REF:ALT and not by ID.")
    ] = False,
    assembly: AssemblyOption = None,
    release: ReleaseOption = None,
    allow_partial: AllowPartialOption = False,
    no_assembly_check: NoAssemblyCheckOption = False,
) -> None:
    """Say what each person in a VCF carries, by zygosity.

    \b
    Examples:
      aloft-lookup report proband.vcf.gz --sex male -o proband.html
      aloft-lookup report cohort.bcf --sex-table samples.csv -o cohort.html --groups burden
      aloft-lookup report cohort.bcf --sample NA12878 --format tsv
    """
    form = _form(form, output)
    options = streaming_options(assembly, release, allow_partial, no_assembly_check)
    from aloft_lookup.report.genotypes import Limits
    from aloft_lookup.report.groups import FILES, group_files
    from aloft_lookup.report.reports import report_on
    from aloft_lookup.vcf.stream import open_vcf

    targets = [output, *(groups / name for name in FILES if groups)]
    for read in filter(None, (source, sex_table)):
        for target in targets:
            refuse_same(read, target)
    with ExitStack() as stack:
        vcf = stack.enter_context(open_vcf(source, options))
        people = people_of(vcf.header.samples, sample or [], sex, sex_table)
        if groups:
            groups.mkdir(parents=True, exist_ok=True)
        # Before the long pass, so that a folder that cannot be written to is found at once.
        draft, *group_drafts = (stack.enter_context(published(target)) for target in targets)
        found = report_on(vcf, people, Limits(min_gq, min_dp, min_balance))
        remarks = [*vcf.annotator.summary(), *found.summary()]
        if groups:
            texts, renamed = group_files(found.alleles, ids_by_position)
            for path, text in zip(group_drafts, texts, strict=True):
                _write(path, [text])
            if renamed:
                remarks.append(
                    f"Variants without an ID of their own, named CHROM:POS:REF:ALT for REGENIE: {renamed:,}."
                )
        if form is Form.HTML:
            from aloft_lookup.report.page import as_html

            _write(draft, as_html(found, Path(vcf.name).name))
        else:
            from aloft_lookup.report.listings import as_json, as_tsv

            _write(draft, as_tsv(found) if form is Form.TSV else as_json(found))
    print(*remarks, sep="\n", file=sys.stderr)


def _form(asked: Form | None, output: Path) -> Form:
    if is_stream(output):
        return asked or (Form.TSV if output == STANDARD and sys.stdout.isatty() else Form.HTML)
    named = {".htm": Form.HTML, **{f".{form}": form for form in Form}}.get(output.suffix.lower())
    if is_compressed(output):
        raise typer.BadParameter("a report is not compressed: pipe it through gzip")
    if asked and named not in (None, asked):
        raise typer.BadParameter(f"--format is {asked}, but the output is named {output.suffix}")
    if not (form := asked or named):
        raise typer.BadParameter("name the output .html, .tsv or .json, or give --format")
    return form


def _write(path: Path, texts: Iterable[str]) -> None:
    with opened(path) as file:
        file.writelines(text.encode(errors="replace") for text in texts)
