"""The archive, as whoever has the page open may see it."""

from functools import cache

import fonds
from fonds.archive import Archive
from fonds.dashboards import access


@cache
def opened(*, staff: bool) -> Archive:
    return fonds.open(staff=staff)


def is_staff() -> bool:
    return access.is_staff(opened(staff=False).settings.staff)


def archive() -> Archive:
    """As the one who asks may see it."""
    return opened(staff=is_staff())
