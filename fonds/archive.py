"""The Python API."""

from fonds.api.analytics import Analytics
from fonds.api.boxes import Boxes
from fonds.api.intake import Intake
from fonds.api.operations import Operations
from fonds.api.sheets import Sheets


class Archive(Intake, Boxes, Sheets, Analytics, Operations):
    """A lake. Every call answers from its newest release."""
