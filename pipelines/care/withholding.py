"""Let staff overrule what the description says of access."""

import pyarrow.compute as pc

from fonds.errors import BadInputError
from fonds.lake.schema import VISIBILITIES
from fonds.lake.storage import Storage
from fonds.pipelines.care.removing import withdraw
from fonds.pipelines.catalogue.overrides import SCOPE, add_override, covers
from fonds.pipelines.execution.runs import running
from fonds.pipelines.formats.shelfmarks import mark
from fonds.pipelines.intake.ledger import load_ledger
from fonds.pipelines.refresh import Stale
from fonds.progress import Progress
from fonds.settings import Settings


def set_access(
    storage: Storage,
    scope: dict[str, str | None],
    access: str | None,
    note: str | None,
    settings: Settings,
    progress: Progress,
) -> int:
    """Returns how many boxes and folders the scope covers."""
    if access not in (None, *VISIBILITIES):
        raise BadInputError(f"access must be one of {', '.join(VISIBILITIES)}, not {access!r}.")
    scope = scope | {kind: mark(kind, str(scope[kind])).text for kind in ("box", "folder") if scope[kind] is not None}
    with running(storage, settings, progress, "access") as run:
        theirs = run.draft.rows(
            "containers", [*SCOPE, "label", "barcode"], pc.field("collection") == scope["collection"]
        )
        if not (count := sum(covers(scope, container) for container in theirs)):
            named = ", ".join(f"{name} {value!r}" for name, value in scope.items() if value)
            raise BadInputError(f"Nothing in the lake is in {named}. Nothing was changed.")
        add_override(run.draft, scope, access, note)
        ledger = load_ledger(run.draft)
        withdraw(
            run.draft, ledger, ledger, Stale(collections=frozenset([str(scope["collection"])])), settings, run.cluster
        )
        run.draft.publish()
    return count
