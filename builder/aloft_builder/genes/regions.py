"""Domains and other protein regions, on every transcript.

A source describes one isoform of a gene, or a few: its *templates*. Their regions are carried to the other isoforms
through the genome, where both read the same bases in the same frame. This needs coordinates only.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from aloft_builder.genes.matching import is_among
from aloft_builder.sources import Sources
from aloft_core.arrays import Array, begins_run, expand
from aloft_core.genes.gene_models import GeneModels, reading_key
from aloft_core.genes.regions import KINDS_ROOM, KNOWN_COLUMNS, PROTEIN_ROOM, RegionKind, Regions

_SOURCES = ("pfam_transcripts", "pfam", "disorder", "protein_regions", "domains")
_KINDS = {
    "pfam": RegionKind.PFAM,
    "smart": RegionKind.SMART,
    "scop": RegionKind.SCOP,
    "signal_peptide": RegionKind.SIGNAL_PEPTIDE,
    "transmembrane": RegionKind.TRANSMEMBRANE,
    "disorder": RegionKind.DISORDER,
    "ptm": RegionKind.MODIFIED_RESIDUE,
}


def protein_regions(sources: Sources, models: GeneModels) -> Regions:
    """The regions of every transcript, of every kind that the sources have."""
    known = np.zeros((len(models.transcripts.id), KNOWN_COLUMNS), bool)
    if not (tables := [sources.table(name) for name in _SOURCES if name in sources]):
        return Regions.empty(len(known))
    rows = pd.concat(tables).drop_duplicates()
    rows["name"], names = pd.factorize(rows["name"], sort=True)
    found = []
    for kind, regions, alignment in _by_kind(rows, _proteins(rows, sources, models), models):
        known[alignment.target, kind] = True
        found.append(alignment.carry(regions).assign(kind=kind))
    return _from_rows(pd.concat(found), np.array(names, str), known)


def carried_regions(earlier: Regions, same: Array, models: GeneModels) -> Regions:
    """The regions of other gene models. `same` has each transcript's row there, or -1: those take an isoform's."""
    pairs = pd.DataFrame({"transcript": np.flatnonzero(same >= 0), "there": same[same >= 0]})
    rows = _as_rows(earlier).rename(columns={"transcript": "there"}).merge(pairs)
    known = earlier.known[same] & (same >= 0)[:, None]
    found = [rows]
    for kind in np.flatnonzero(known.any(axis=0)) if (same < 0).any() else ():
        alignment = Alignment.to(np.flatnonzero(known[:, kind]), models)
        known[alignment.target[same[alignment.target] < 0], kind] = True
        carried = alignment.carry(rows[rows["kind"] == kind]).assign(kind=kind)
        found.append(carried[same[carried["transcript"]] < 0])
    return _from_rows(pd.concat(found), earlier.names, known)


def overlaid(upper: Regions, lower: Regions) -> Regions:
    """For each protein and kind: the upper regions if their sources cover that protein, and else the lower."""
    below = _as_rows(lower)
    below = below[~upper.known[below["transcript"], below["kind"]]]
    rows = pd.concat([_as_rows(upper), below.assign(name=below["name"] + len(upper.names))])
    return _from_rows(rows, np.append(upper.names, lower.names), upper.known | lower.known)


def _as_rows(regions: Regions) -> pd.DataFrame:
    protein, start = np.divmod(regions.start, PROTEIN_ROOM)
    transcript, kind = np.divmod(protein, KINDS_ROOM)
    end = regions.end % PROTEIN_ROOM
    return pd.DataFrame({"kind": kind, "transcript": transcript, "start": start, "end": end, "name": regions.name})


def _from_rows(rows: pd.DataFrame, names: Array, known: Array) -> Regions:
    """Names are passed as indices into `names`, since a million copies of their texts would take a gigabyte."""
    kind, transcript, start, end, name = rows[["kind", "transcript", "start", "end", "name"]].to_numpy(np.int64).T
    distinct, number = np.unique(names, return_inverse=True)
    numbered = Regions.of(kind, transcript, start, end, number[name].astype(np.int32), known)
    return replace(numbered, names=distinct[numbered.names.astype(int)])


def _by_kind(
    rows: pd.DataFrame, proteins: pd.DataFrame, models: GeneModels
) -> Iterator[tuple[RegionKind, pd.DataFrame, "Alignment"]]:
    """For each kind: its regions on the templates, and every isoform's alignment to one of those."""
    canonical = np.unique(proteins.loc[proteins["is_uniprot"], "transcript"])
    by_uniprot = Alignment.to(canonical, models)
    gene = models.transcripts.gene
    for kind, of_kind in rows.groupby("kind"):
        regions = of_kind.merge(proteins)
        regions[["start", "end"]] = regions[["start", "end"]].sub(regions["partial_codon"], axis=0).clip(lower=0)
        # A source lists only what it found. A gene that it omits has none, if UniProt knows that protein.
        listed = np.unique(regions.loc[~regions["is_uniprot"], "transcript"])
        templates = np.union1d(listed, canonical[~np.isin(gene[canonical], gene[listed])])
        yield _KINDS[str(kind)], regions, Alignment.to(templates, models) if len(listed) else by_uniprot


def _proteins(rows: pd.DataFrame, sources: Sources, models: GeneModels) -> pd.DataFrame:
    """The transcripts that each transcript ID, protein ID and UniProt accession stands for.

    One whose protein ends before a region of that ID does is not the protein that was described, and is dropped.
    """
    transcripts = models.transcripts
    # Only Pfam and disorder decide which isoform an accession means, so that it is the same with or without the others.
    decisive = rows["kind"].isin(["pfam", "disorder"]) | rows["id"].str.startswith("ENS")
    furthest = rows[decisive].groupby("id")["end"].max()
    own = pd.DataFrame({"id": transcripts.id, "transcript": np.arange(len(transcripts.id)), "is_uniprot": False})
    own["gene_id"] = models.genes.id[transcripts.gene]
    # Ensembl writes an X for a partial codon at either end.
    own["partial_codon"] = (transcripts.phase > 0).astype(int)
    own["length"] = own["partial_codon"] + transcripts.residues + ~transcripts.has_stop

    proteins = [own, own.assign(id=np.strings.decode(transcripts.protein_id, "utf-8"))]
    if "uniprot_ids" in sources:
        uniprot = sources.table("uniprot_ids").rename(columns={"transcript": "id"})
        canonical = uniprot[~uniprot["uniprot"].str.contains("-")].merge(own)
        proteins.append(canonical.assign(id=canonical.pop("uniprot"), is_uniprot=True))
    table = pd.concat(proteins).drop_duplicates()
    table = table[table["length"] >= furthest.reindex(table["id"], fill_value=0).to_numpy()]
    if "hgnc" not in sources:
        return table
    unmapped = own[~is_among(own["gene_id"], table.loc[table["is_uniprot"], "gene_id"])]
    return pd.concat([table, _matched_by_length(unmapped, sources.table("hgnc"), furthest)])


def _matched_by_length(transcripts: pd.DataFrame, hgnc: pd.DataFrame, furthest: pd.Series) -> pd.DataFrame:
    """Canonical isoforms that the table of IDs lacks: those that end just where the last region of their gene does.

    Many proteins end in a disordered tail, which reveals their length.
    """
    entries = hgnc[["gene_id"]].assign(id=hgnc["uniprot"].str.split("|")).explode("id").dropna()
    entries = entries.astype("str").merge(furthest.rename("length").reset_index())
    return transcripts.drop(columns="id").merge(entries).assign(is_uniprot=True)


@dataclass(frozen=True)
class Alignment:
    """The blocks of residues that isoforms share with their templates, sorted by isoform and residue."""

    target: Array
    template: Array
    start: Array
    end: Array
    """Residues of the template."""
    shift: Array
    """What to add to them for the target's."""

    @classmethod
    def to(cls, templates: Array, models: GeneModels) -> Self:
        """Align each template to itself, and each other isoform to the one with which it shares the most residues."""
        gene = models.transcripts.gene
        others = np.setdiff1d(np.arange(len(gene)), templates)
        which, index = expand(*(np.searchsorted(gene[templates], gene[others], side) for side in ("left", "right")))
        target = np.append(templates, others[which])
        template = np.append(templates, templates[index])
        pair, start, end, shift = _shared_blocks(models, target, template)
        ranked = np.lexsort((template, -np.bincount(pair, end - start, len(target)), target))
        rows = np.flatnonzero(np.isin(pair, ranked[begins_run(target[ranked])]))
        rows = rows[np.argsort(target[pair[rows]], kind="stable")]
        return cls(target[pair[rows]], template[pair[rows]], start[rows], end[rows], shift[rows])

    def carry(self, regions: pd.DataFrame) -> pd.DataFrame:
        """The templates' regions on each isoform, from the first to the last of their residues that it has."""
        is_first = begins_run(self.target)
        pairs = pd.DataFrame({"target": self.target[is_first], "transcript": self.template[is_first]})
        regions = regions[["transcript", "name", "start", "end"]].drop_duplicates().merge(pairs)
        target, name, start, end = regions[["target", "name", "start", "end"]].to_numpy(np.int64).T
        protein_offset = self.target * PROTEIN_ROOM
        first = np.searchsorted(protein_offset + self.end, target * PROTEIN_ROOM + start, "right")
        last = np.searchsorted(protein_offset + self.start, target * PROTEIN_ROOM + end) - 1
        shared = first <= last
        first, last = first[shared], last[shared]
        start = np.maximum(start[shared], self.start[first]) + self.shift[first]
        end = np.minimum(end[shared], self.end[last]) + self.shift[last]
        return pd.DataFrame({"transcript": target[shared], "name": name[shared], "start": start, "end": end})


def _shared_blocks(models: GeneModels, target: Array, template: Array) -> tuple[Array, Array, Array, Array]:
    """For pairs of transcripts: the pair, the template's residues and the shift of each block in the same frame."""
    transcripts = models.transcripts
    exons = models.exons
    pair, exon = expand(transcripts.first_exon[target], transcripts.first_exon[target + 1])
    strand = transcripts.strand[target[pair]]
    key = reading_key(template[pair], strand, np.where(strand > 0, exons.start[exon], exons.end[exon] - 1))
    length = exons.end - exons.start
    which, other = expand(np.searchsorted(exons.key + length, key, "right"), exons.key.searchsorted(key + length[exon]))
    pair = pair[which]
    exon = exon[which]
    key = key[which]

    def coding_offset(transcript: Array, exon: Array) -> Array:
        return np.asarray(exons.before[exon] - models.coding_origin(transcript))

    # Where the two exons begin, in bases from the template's first codon.
    theirs = coding_offset(template[pair], other)
    ours = theirs + key - exons.key[other]
    shift, frame = np.divmod(coding_offset(target[pair], exon) - ours, 3)
    # A codon that spans an intron goes with its middle base.
    start = (np.maximum(ours, theirs) + 1) // 3
    end = (np.minimum(ours + length[exon], theirs + length[other]) + 1) // 3
    start = np.maximum(start, np.maximum(0, -shift))
    end = np.minimum(end, np.minimum(transcripts.residues[template[pair]], transcripts.residues[target[pair]] - shift))
    shared = (frame == 0) & (start < end) & (transcripts.strand[target] == transcripts.strand[template])[pair]
    return pair[shared], start[shared], end[shared], shift[shared]
