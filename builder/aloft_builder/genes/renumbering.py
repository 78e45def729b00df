"""Where a RefSeq version is numbered differently from the alignment that we hold, as ClinVar's substitutions show.

A record has both a position and a c. name, so it says by how much the name's number is off on our alignment.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from aloft_builder.sources import Sources
from aloft_core.arrays import begins_run
from aloft_core.genes.refseq import RefSeq, Renumbering
from aloft_core.names.numbering import Numbering


def named_substitutions(sources: Sources) -> pd.DataFrame:
    """ClinVar's coding substitutions: each has a `locus`, an accession's `number` and `version`, and a c. `base`."""
    with_names = replace(sources["clinvar"], info={**sources["clinvar"].info, "accession": "NM", "name": "HGVSC"})
    table = Sources(sources.assembly, {"clinvar": with_names}).table("clinvar")
    names = table["accession"].astype("str") + ":" + table["name"].astype("str")
    parts = names.str.extract(r"^NM_(?P<number>\d+)\.(?P<version>\d+):c\.(?P<base>\d+)[ACGT]>[ACGT]$")
    return parts.assign(locus=table["locus"]).dropna().astype(np.int64)


def renumbering(refseq: RefSeq, substitutions: pd.DataFrame) -> Renumbering:
    """For the accessions of which any version is off somewhere."""
    runs = _runs(_with_shifts(refseq, substitutions))
    # One record that contradicts its version's others is more likely an error than a change of the transcript.
    is_outlier = (runs["records"] == 1) & runs.duplicated(["number", "version"], keep=False)
    runs = _runs(runs[~is_outlier])
    runs = runs[runs["number"].isin(runs["number"][runs["shift"] != 0])]
    return Renumbering(**{name: runs[name].to_numpy(np.int32) for name in runs.columns.drop("records")})


def _with_shifts(refseq: RefSeq, substitutions: pd.DataFrame) -> pd.DataFrame:
    """Each substitution in an exon of our alignment, as a run of its own."""
    row_of = dict(zip(refseq.number.tolist(), range(len(refseq.number)), strict=True))
    found = []
    for number, records in substitutions[substitutions["number"].isin(row_of)].groupby("number"):
        numbering = Numbering.of_refseq(refseq, row_of[number], lambda start, end: "N" * (end - start))
        for version, base, locus in records[["version", "base", "locus"]].to_numpy().tolist():
            coordinate = locus if numbering.forward else -locus - 1
            if (offset := numbering.offset(coordinate, coordinate + 1)) is not None:
                found.append((number, version, base, base, offset - numbering.first + 1 - base, 1))
    return pd.DataFrame(sorted(found), columns=["number", "version", "first", "last", "shift", "records"])


def _runs(runs: pd.DataFrame) -> pd.DataFrame:
    """Join the neighbours that have the same version and shift."""
    run = np.cumsum(begins_run(*(runs[name].to_numpy() for name in ("number", "version", "shift"))))
    return runs.groupby(run).agg(dict.fromkeys(runs.columns, "first") | {"last": "last", "records": "sum"})
