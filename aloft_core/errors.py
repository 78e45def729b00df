"""Failures that the user can mend. The commands show each as one line, without a traceback."""


class AloftError(Exception):
    """The base of every error that ALoFT raises on purpose."""


class InputError(AloftError):
    """A variant, name or file from the user cannot be understood."""


class IncompleteNameError(InputError):
    """A variant's name lacks a part, such as its gene."""


class MisfitError(InputError):
    """A name states a place, base or residue that its sequence does not have."""


class UnsupportedNameError(InputError):
    """A sound name that does not say which bases change."""


class NotCoveredError(InputError):
    """A sound name that needs a gene, or bases, that the release lacks."""


class OtherAssemblyError(InputError):
    """A name or a row says that it is on the other assembly."""


class ReleaseError(AloftError):
    """A release or model is missing, damaged or of a newer format."""


class SourceError(AloftError):
    """A source of the build is missing, damaged or does not fit the others."""
