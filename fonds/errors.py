"""The errors that fonds raises on purpose. Every layer may import this module."""

from collections.abc import Iterator
from contextlib import contextmanager


class FondsError(Exception):
    """Something the user can put right. The message says what, and is shown without a traceback."""


class BadInputError(FondsError, ValueError):
    """A query, an option or a file that cannot be used."""


class LakeError(FondsError):
    """A lake that cannot be opened or written."""


@contextmanager
def naming(file: object, *others: type[Exception]) -> Iterator[None]:
    """Turn what goes wrong with a file into an error that names it."""
    expected: tuple[type[Exception], ...] = (OSError, BadInputError, *others)
    try:
        yield
    except expected as error:
        raise BadInputError(f"{file}: {getattr(error, 'strerror', None) or error}") from error
