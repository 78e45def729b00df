"""Protein regions in their publishers' own formats: UniProt's flat file and Ensembl's core tables.

Both readers give the columns id, kind, name, start and end, with residues 1-based as they are in the files.
"""

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from aloft_builder.sources.delimited import first_row, opened

COLUMNS = ["id", "kind", "name", "start", "end"]

_UNIPROT_KINDS = {
    "SIGNAL": "signal_peptide",
    "TRANSMEM": "transmembrane",
    "MOD_RES": "ptm",
    "CARBOHYD": "ptm",
    "LIPID": "ptm",
}
# A location on another isoform (O75400-2:17), or with an unknown end (?..20), does not match.
_UNIPROT_FEATURE = re.compile(
    rf"^FT   ({'|'.join(_UNIPROT_KINDS)}) +<?(\d+)(?:\.\.>?(\d+))?\s*\n(?:FT +/note=\"([^\";]*))?", re.MULTILINE
)
_ENSEMBL_KINDS = {"smart": "smart", "superfamily": "scop"}


def uniprot_regions(path: Path) -> pd.DataFrame:
    """Signal peptides, transmembrane helices and modified residues of each entry's canonical isoform."""
    with opened(path) as stream:
        text = b"".join(line for line in stream if line.startswith((b"AC   ", b"FT   ", b"//"))).decode()
    rows = []
    for entry in text.split("\n//"):
        for key, start, end, note in _UNIPROT_FEATURE.findall(entry + "\n"):
            accession = entry.split(maxsplit=2)[1].rstrip(";")
            name = re.sub(r"\s*\nFT +", " ", note) if _UNIPROT_KINDS[key] == "ptm" else ""
            rows.append((accession, _UNIPROT_KINDS[key], name, int(start), int(end or start)))
    return pd.DataFrame(rows, columns=COLUMNS)


def ensembl_domains(files: Sequence[Path]) -> pd.DataFrame:
    """SMART and SUPERFAMILY matches by transcript, from protein_feature, translation, transcript and analysis."""
    features, translations, transcripts, analyses = files
    # The stable ID's column moves between Ensembl releases, and older ones have no description.
    stable_id = [field.startswith("ENST") for field in first_row(transcripts)[1]].index(True)
    description = {12: "description"} if len(first_row(features)[1]) > 12 else {}
    kinds = _dump(analyses, {0: "analysis", 2: "kind"})
    kinds["kind"] = kinds["kind"].str.lower().map(_ENSEMBL_KINDS)
    table = (
        _dump(features, {1: "translation", 2: "start", 3: "end", 6: "name", 7: "analysis"} | description)
        .merge(kinds.dropna())
        .merge(_dump(translations, {0: "translation", 1: "transcript"}))
        .merge(_dump(transcripts, {0: "transcript", stable_id: "id"}))
    )
    if description:
        table["name"] = table["description"].fillna(table["name"])
    return table[COLUMNS].astype({"start": "int64", "end": "int64"})


def _dump(path: Path, columns: dict[int, str]) -> pd.DataFrame:
    """Some columns of a MySQL dump. A backslash escapes tabs and line ends, and so its null, \\N, reads as N."""
    dialect: dict[str, Any] = {"sep": "\t", "escapechar": "\\", "quoting": csv.QUOTE_NONE, "na_values": ["N"]}
    with opened(path) as stream:
        table: pd.DataFrame = pd.read_csv(stream, header=None, usecols=list(columns), dtype="str", **dialect)
    return table.rename(columns=columns)
