"""What a new release changes: the stop-gains that it gains, loses and reclassifies."""

from collections import Counter
from collections.abc import Iterator
from typing import TextIO

import numpy as np
import pandas as pd
from tqdm import tqdm

from aloft_core.errors import InputError
from aloft_core.genes.genome import CONTIGS
from aloft_core.terms import CLASSES
from aloft_lookup.outputs.delimited import MISSING, joined
from aloft_schema.release.reader import Release

CHANGES = ("gained", "lost", "reclassified")
GENE_COLUMNS = ("chrom", "gene", "gene_id", *CHANGES, "reclassified_as")
VARIANT_COLUMNS = ("chrom", "pos", "ref", "alt", "gene", "gene_id", "change", "old", "new")

_KEY = ["pos", "ref", "alt", "gene_id"]
_STOPS = """SELECT pos, ref, alt, gene_id, prediction
    FROM stops CROSS JOIN genes ON genes.id = stops.gene WHERE stops.chrom = ?"""


def write_diff(old: Release, new: Release, out: TextIO, variants: bool = False) -> str:
    """Write the changes as a TSV, for each gene or each variant, and return a one-line summary."""
    contigs = changes(old, new)
    print(joined(VARIANT_COLUMNS if variants else GENE_COLUMNS), file=out)
    total: Counter[str] = Counter()
    for changed in contigs:
        table = changed if variants else by_gene(changed)
        out.writelines(
            joined(cells) + "\n" for cells in table.astype(object).fillna("").astype(str).to_numpy().tolist()
        )
        total.update(changed.change.tolist(), genes=changed.gene_id.nunique())
    counts = ", ".join(f"{total[change]:,} {change}" for change in CHANGES)
    summary = f"From release {old.manifest.id} to {new.manifest.id}: {counts}, in {total['genes']:,} genes"
    if old.manifest.contigs.keys() != new.manifest.contigs.keys():
        summary += f". The old one covers {old.manifest.covered}, and the new one {new.manifest.covered}"
    return summary


def changes(old: Release, new: Release) -> Iterator[pd.DataFrame]:
    """For each contig, `VARIANT_COLUMNS`: a row for each variant and gene whose prediction is new, gone or changed."""
    if old.assembly != new.assembly:
        raise InputError(f"one release is on {old.assembly} and the other on {new.assembly}: positions do not compare")
    contigs = [contig for contig in CONTIGS if contig in old.manifest.contigs | new.manifest.contigs]
    return (_changes_on(contig, old, new) for contig in tqdm(contigs, "Comparing", unit="contig", disable=None))


def by_gene(changed: pd.DataFrame) -> pd.DataFrame:
    """`GENE_COLUMNS`: the changes of one contig, counted for each gene that has any."""
    marked = changed.assign(**{change: changed.change == change for change in CHANGES})
    genes = marked.groupby("gene_id", sort=False).agg(
        chrom=("chrom", "first"), gene=("gene", "first"), **{change: (change, "sum") for change in CHANGES}
    )
    transitions: dict[str, list[str]] = {}
    counted = marked[marked.reclassified].groupby(["gene_id", "old", "new"]).size().reset_index()
    for gene_id, before, after, count in counted.itertuples(index=False):
        transitions.setdefault(gene_id, []).append(f"{before}>{after}:{count}")
    genes["reclassified_as"] = [",".join(transitions.get(gene_id, [MISSING])) for gene_id in genes.index]
    return genes.reset_index()[list(GENE_COLUMNS)]


def _changes_on(contig: str, old: Release, new: Release) -> pd.DataFrame:
    both = _stops(old, contig, "old").merge(_stops(new, contig, "new"), "outer", _KEY)
    both = both[both.old != both.new]
    symbols = dict(pair for release in (old, new) for pair in release.query("SELECT gene_id, gene FROM genes"))
    names = dict(enumerate(CLASSES))
    return both.assign(
        chrom=contig,
        gene=both.gene_id.map(symbols),
        change=np.select([both.old.isna(), both.new.isna()], CHANGES[:2], CHANGES[2]),
        old=[names.get(prediction, MISSING) for prediction in both.old],
        new=[names.get(prediction, MISSING) for prediction in both.new],
    )[list(VARIANT_COLUMNS)]


def _stops(release: Release, contig: str, prediction: str) -> pd.DataFrame:
    types = {"pos": "int64", "ref": "str", "alt": "str", "gene_id": "str", prediction: "float64"}
    return pd.DataFrame(list(release.query(_STOPS, (contig,))), columns=list(types)).astype(types)
