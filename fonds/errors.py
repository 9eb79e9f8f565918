"""The errors that fonds raises on purpose. Every layer may import this module; it imports nothing."""


class FondsError(Exception):
    """Something the user can put right. The message says what, and is shown without a traceback."""


class BadInputError(FondsError, ValueError):
    """A query, an option or a file that cannot be used."""


class LakeError(FondsError):
    """A lake that cannot be opened or written."""
