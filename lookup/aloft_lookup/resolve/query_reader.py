"""From a query to the alleles that it means, by position or by name."""

from functools import cached_property
from typing import TYPE_CHECKING

from aloft_core.consequence.variants import Allele, StructuralVariant, Variant, chrom_spelled, parse_allele
from aloft_core.errors import InputError, NotCoveredError, UnsupportedNameError
from aloft_core.genes.genome import ORIGIN
from aloft_core.statuses import Status
from aloft_lookup.resolve.answers import Answer, Pending
from aloft_lookup.resolve.catalogue import Catalogue

if TYPE_CHECKING:
    from aloft_lookup.resolve.names import NameReader

_STATUSES = {UnsupportedNameError: Status.UNSUPPORTED, NotCoveredError: Status.NOT_COVERED}


class QueryReader(Catalogue):
    def read(self, query: str | Allele) -> list[Pending] | Answer:
        """Each allele that a query can mean, or the answer that says why it means none."""
        allele = self._by_position(query)
        return [Pending(str(query), allele)] if allele else self._by_name(str(query))

    @cached_property
    def _names(self) -> "NameReader":
        from aloft_lookup.resolve.names import NameReader

        return NameReader(self)

    def _by_position(self, query: str | Allele) -> Allele | None:
        if not isinstance(query, str):
            return _respelled(query)
        allele = None if ":c." in query else parse_allele(query)
        if allele is None or allele.chrom in ORIGIN:
            return allele
        # `SMAD4 1345C>T` and `LRG_318:g.113635C>T` have the shape of a position.
        return None if allele.chrom.startswith(("LRG_", "NG_")) or self.release.genes_named(allele.chrom) else allele

    def _by_name(self, query: str) -> list[Pending] | Answer:
        try:
            return self._names.read(query)
        except InputError as error:
            return Answer(query, self.assembly, None, _STATUSES.get(type(error), Status.INVALID), str(error))


def _respelled(query: object) -> Allele | None:
    """A caller's own `Variant` may be spelled as in any VCF or MAF, or come from an array."""
    if isinstance(query, StructuralVariant):
        return StructuralVariant(
            chrom_spelled(str(query.chrom)), int(query.pos), query.ref, query.alt.upper(), int(query.end)
        )
    if isinstance(query, Variant):
        # `spelled` takes an insertion without padding by the base before it.
        pos = int(query.pos) if query.ref else int(query.pos) - 1
        return Variant.spelled(str(query.chrom), pos, query.ref, query.alt)
    return parse_allele(str(query))
