"""The order of a person's findings: by section, and within one by the strength of the evidence."""

from collections.abc import Callable, Iterable

from aloft_core.flags import Flag
from aloft_core.terms import PVS1_STRENGTHS
from aloft_lookup.report.findings import Category, Finding, Section
from aloft_lookup.report.origins import Origin
from aloft_lookup.report.rescue import is_certain

Rank = tuple[float, ...]

_SECTIONS = {section: rank for rank, section in enumerate(Section)}
_CATEGORIES = {category: rank for rank, category in enumerate(Category)}
_SURE = (Category.DOMINANT, Category.RECESSIVE, Category.COMPOUND, Category.MITOCHONDRIAL, Category.CLINVAR)


def rank_of(finding: Finding) -> Rank:
    """The lower, the earlier. Each line counts only where all above it are equal."""
    allele, gene, score = finding.allele, finding.allele.gene, finding.allele.score
    is_pathogenic, is_de_novo = allele.site.is_pathogenic, finding.transmission.origin is Origin.DE_NOVO
    return (
        _SECTIONS[finding.section],
        # Among those set apart, a poor call of a likely null is the one worth a second look.
        allele.is_doubtful or is_certain(finding.rescue) or "common" in finding.set_apart,
        not (gene.has_disease or is_pathogenic),
        finding.section is Section.SET_APART and not is_pathogenic,
        finding.category is Category.UNSCORED and not allele.site.is_structural,
        any(each.contradicts for each in finding.relatives),
        not finding.is_shared,
        finding.category not in _SURE,
        finding.rescue is not None,
        not is_de_novo,
        not is_pathogenic,
        not finding.may_have_second_allele,
        allele.has(Flag.SEGMENTAL_DUPLICATION),
        PVS1_STRENGTHS.index(score.pvs1) if score else 0,
        bool(gene.flags & Flag.CURATED_BY_HPO),
        score.p_benign if score else 0,
        _CATEGORIES[finding.category],
        allele.site.locus,
        gene.number,
    )


def ordered(findings: Iterable[Finding], rank: Callable[[Finding], Rank] = rank_of) -> list[Finding]:
    """Within a section, the findings of one gene stand together, where the first of them belongs."""
    by_gene: dict[tuple[Section, int], list[Finding]] = {}
    for finding in sorted(findings, key=rank):
        by_gene.setdefault((finding.section, finding.allele.gene.number), []).append(finding)
    return [finding for own in by_gene.values() for finding in own]
