"""A variant's name as people copy it, taken apart."""

import re
from typing import NamedTuple
from unicodedata import category, normalize

from aloft_core.errors import IncompleteNameError, InputError, UnsupportedNameError

EXAMPLES = "18:51076674:C:T, SMAD4:p.Gln449Ter or NM_005359.6:c.1345C>T"

_PLAIN = re.compile(r"([\w.-]{1,40}):c\.([-+*\d_]+(?:[ACGT]>[ACGT]|del|dup|(?:del)?ins[ACGT]+))", re.ASCII)
"""How programs write most names. It spares them the steps below."""
_LOOKALIKES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-") | {"\u2192": ">", "\u2217": "*"})
_ZYGOSITY = r"(?:comp(?:ound|\.)?[ -]?)?(?:het|hom|hemi)(?:ero|o)?(?:zygous|zygote)?"
_REMARKS = (
    _ZYGOSITY,
    "mosaic",
    "de novo",
    "[mp]aternal",
    r"rs\d+",
    r"(?:in )?exon ?\d+",
    "(?:likely )?pathogenic",
    "VUS",
)
_LEGACY_NAME = r"\((?:aka |legacy:? )?\d+(?:del|ins|dup)[ACGT\d]+\)"
_AFTER_THE_NAME = re.compile(rf"(?:[ ,;]+(?:\(?(?:{'|'.join(_REMARKS)})\)?|{_LEGACY_NAME}))*[ .,;]*$", re.IGNORECASE)
_BEFORE_THE_CHANGE = re.compile(rf"[(\[]?(?<![\w-]){_ZYGOSITY}\b[)\]]?[ ,;:._-]*(?=.)", re.IGNORECASE)
"""A word for zygosity is never a gene, though HET is an alias of SAFB."""
_ANNOVAR_OTHERS = re.compile(r",[^:,]+:[^:,]+:exon\d+:.*")
_RESIDUE_CHANGE = r"[A-Z]{1,3}\d+[A-Z*=?][A-Z*=?\d]*"
_MARKED = re.compile(
    r"(?:(?P<on>[A-Z\d].{0,120}?)(?:[ :,;|]+|[-_]|(?<=\))))??\(?(?P<kind>[CGMNPR])\. ?(?P<rest>[^.].*)"
)
_UNMARKED = re.compile(rf"(?P<on>[A-Z].{{0,120}}?)[ :,;]+(?P<rest>[-*]?\d[-+\d_]* ?[A-Z].*|\(?{_RESIDUE_CHANGE}\)?)")
_PROTEIN_BESIDE = re.compile(
    rf"(?:[ ,;:/]*\(?(?:NP_[\d.]+:)?P\. ?(?P<marked>[][\w*?=() ;]+)|[ ,;:]+\(?(?P<bare>{_RESIDUE_CHANGE})\)?)$"
)
_NO_REFERENCE = re.compile(r"EXON\d+|INTRON\d+")
_GENOTYPE = re.compile(r"(?P<on>.*?[cgmp]\. ?)(?P<changes>\[.*?\](?:[;+,]\[.*?\])*|\S+\(;\)\S+)(?:[ ,(].*)?", re.I)
_NO_CHANGE = re.compile(r"[^ (]*=|\(?\w*=\)|[?0]|\(?\?\)?")
"""The other allele of a genotype, where it is the reference, absent or unknown."""
_BEFORE_A_CODING_NAME = re.compile(r"(?: ?[;,/+&] ?| and )(?=c\.)")
_REFUSED = {
    r"[^:]*[ :](?:DEL\w* |DUP\w* )(?:OF )?EX(?:ONS?)? ?\d[^.]*$|.*\bEX(?:ONS?)? ?\d[^.]*(?:DEL|DUP)[A-Z]*$": (
        "sources number exons differently: give the c. name, such as SMAD4:c.250-?_454+?del, or the position"
    ),
    r".*\bIVS\d": "an IVS name depends on how the exons were counted: give the c. name, such as SMAD4:c.1308+1G>A",
}
_RSID = re.compile(r"\brs\d+\b", re.IGNORECASE)
_INCOMPLETE = {
    r"[-+*\d_]+ ?(?:[ACGT]+>[ACGT]+|(?:DEL|INS|DUP)[A-Z\d]*)": (
        "it lacks the gene, and the c. that tells today's numbering from a legacy one. "
        "Write it like BRCA2:c.5946del, which was once called 6174delT"
    ),
    r"\(?(?:[A-Z]|[A-Z]{3})\d+(?:_[A-Z]{1,3}\d+)?(?:DEL|INS|DUP)[A-Z]*\)?|(?:DELTA|DEL|\u0394) ?[A-Z]\d+": (
        "it lacks the gene and the bases that change. Write it like CFTR:c.1521_1523del, which gives F508del"
    ),
    r"\(?(?:[A-Z]\d+[A-Z*]|[A-Z]{3}\d+(?:[A-Z]{3}|[X*])|[A-Z]{1,3}\d+[A-Z]{0,3}FS[A-Z*\d]*)\)?": (
        "it lacks the gene. Write it like CFTR:p.Trp1282Ter or CFTR W1282X"
    ),
    r"(?:CHR)?(?:\d\d?|[XY]|MT?)[-: ]+\d[-\d,_]*(?:[-: ]*(?:(?:DEL|INS|DUP) ?)?[ACGT]*)": (
        "a position needs both REF and ALT, or a g. name. Write it like 13:32340300:GT:G or chr13:g.32340301del"
    ),
}
"""What is missing from a text that is only a part of a name."""


class Name(NamedTuple):
    """All in capitals."""

    on: tuple[str, ...]
    """The genes, transcripts, chromosomes and assemblies that are named."""
    kind: str
    """`C`, `G`, `M`, `N`, `P` or `R`; empty for a change of DNA that does not say."""
    change: str
    protein: str = ""
    """A p. name that stands beside a change of DNA."""


def split_name(query: str) -> Name:
    """The parts of a name.

    >>> split_name("NM_005359.6(SMAD4):c.1345C→T (p.Gln449Ter), heterozygous")
    Name(on=('NM_005359.6', 'SMAD4'), kind='C', change='1345C>T', protein='GLN449TER')
    """
    if (plain := _PLAIN.fullmatch(query)) and not _BEFORE_THE_CHANGE.match(query):
        return Name((plain[1].upper(),), "C", plain[2].upper())
    text = _ANNOVAR_OTHERS.sub("", cleaned(query)).upper()
    for pattern, message in _REFUSED.items():
        if re.match(pattern, text):
            raise UnsupportedNameError(message)
    if not (match := _MARKED.fullmatch(text)):
        for pattern, message in _INCOMPLETE.items():
            if re.fullmatch(pattern, text):
                raise IncompleteNameError(message)
    if not (match := match or _UNMARKED.fullmatch(text)):
        if _RSID.search(query):
            raise UnsupportedNameError(
                "an rsID can stand for several alleles, and ALoFT holds no dbSNP: "
                f"give the position or the change, as in {EXAMPLES}"
            )
        raise InputError(f"cannot read this as a variant: write it like {EXAMPLES}")
    on = tuple(word for word in re.findall(r"[\w.-]+", match["on"] or "") if not _NO_REFERENCE.fullmatch(word))
    rest = match["rest"]
    kind = match.groupdict().get("kind", "" if re.match(r"[-*\d]", rest) else "P")
    if kind == "P":
        return Name(on, kind, _without_brackets(rest))
    if beside := _PROTEIN_BESIDE.search(rest):
        rest = rest[: beside.start()]
    protein = _without_brackets(beside["marked"] or beside["bare"]) if beside else ""
    change = rest.replace(" ", "")
    return Name(on, kind, change[:-1] if change.count(")") > change.count("(") else change, protein)


def without_typography(query: str) -> str:
    """Without the dashes, arrows and spaces of journals and word processors."""
    text = normalize("NFKC", query).translate(_LOOKALIKES).replace("->", ">").replace("&gt;", ">")
    return " ".join("".join(char for char in text if category(char) != "Cf").split())


def cleaned(query: str) -> str:
    """Without typography, and without remarks such as the zygosity."""
    text = without_typography(query)
    ending = _AFTER_THE_NAME.search(text[-100:])
    return _BEFORE_THE_CHANGE.sub("", text.removesuffix(ending[0]) if ending else text)


def separate_names(query: str) -> list[str]:
    """A name for each distinct change of a genotype or haplotype. Any other name stays as it is.

    >>> separate_names("NPC1:c.[3175C>T];[1A>G;2del]"), separate_names("NPC1:c.[3175C>T];[3175=]")
    (['NPC1:c.3175C>T', 'NPC1:c.1A>G', 'NPC1:c.2del'], ['NPC1:c.3175C>T'])
    >>> separate_names("NPC1 c.3175C>T / c.2del")
    ['NPC1 c.3175C>T', 'NPC1 c.2del']
    """
    if (".[" in query or ". [" in query or "(;)" in query) and (match := _GENOTYPE.fullmatch(cleaned(query))):
        on = match["on"]
        changes = match["changes"]
        parts = re.split(r"\][;+,]\[|\(;\)|;", changes[1:-1] if changes.startswith("[") else changes)
    elif query.count("c.") > 1:
        on, prefix, changes = cleaned(query).partition("c.")
        parts = _BEFORE_A_CODING_NAME.split(prefix + changes)
    else:
        return [query]
    distinct = dict.fromkeys(map(str.strip, parts))
    return [on + part for part in distinct if not _NO_CHANGE.fullmatch(part)] or [query]


def _without_brackets(text: str) -> str:
    return re.sub(r"[() ]", "", text)
