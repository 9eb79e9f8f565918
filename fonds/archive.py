"""The Python API."""

from fonds.api.analytics import Analytics
from fonds.api.boxes import Boxes
from fonds.api.care import Care
from fonds.api.feedback import Feedback
from fonds.api.intake import Intake
from fonds.api.operations import Operations
from fonds.api.sheets import Sheets
from fonds.api.tables import Tables


class Archive(Intake, Boxes, Sheets, Feedback, Analytics, Tables, Operations, Care):
    """A lake. Every call answers from its newest release."""
