"""Nouns that agree with their count, for messages and pages."""


def noun_for(count: float, noun: str, plural: str | None = None) -> str:
    """
    >>> noun_for(1, "gene"), noun_for(0, "gene"), noun_for(2, "family", "families")
    ('gene', 'genes', 'families')
    """
    return noun if count == 1 else plural or f"{noun}s"


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """
    >>> counted(1, "stop"), counted(1204, "stop")
    ('1 stop', '1,204 stops')
    """
    return f"{count:,.0f} {noun_for(count, noun, plural)}"
