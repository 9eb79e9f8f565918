"""Join a Dask scheduler that someone else started, and make sure that its workers can do this run's work."""

import ssl
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import metadata, resources
from pathlib import Path
from typing import Any

from distributed import Client, Security

from fonds.errors import BadInputError, FondsError, LakeError
from fonds.lake.storage import Storage, digest
from fonds.settings import Settings

_LIBRARIES = ("numba", "numpy", "pyarrow", "pydantic")  # whose objects pass between machines, or decide what is stored
_ADVICE = "Install the same fonds, with the same constraints.txt, on every machine."


def _minor(version: str | None) -> str | None:
    return version and ".".join(version.split(".")[:2])


@cache
def _edition() -> tuple[tuple[str, str | None], ...]:
    """Two checkouts can differ under one version number, so the code that workers run is compared too."""
    folders = (Path(str(resources.files(f"fonds.{part}"))) for part in ("lake", "models", "pipelines"))
    code = b"".join(file.read_bytes() for folder in folders for file in sorted(folder.rglob("*.py")))
    own = "fonds", f"{metadata.version('fonds')} (code {digest(code)[:8]})"
    return own, *((name, _minor(metadata.version(name))) for name in _LIBRARIES)


def _compare(who: str, theirs: dict[str, Any], ours: dict[str, Any]) -> None:
    told = [
        f"{name} {theirs[name]} where this machine has {version}" if theirs.get(name) else f"no {name}"
        for name, version in ours.items()
        if theirs.get(name) != version
    ]
    if told:
        raise FondsError(f"{who} has {', and '.join(told)}. {_ADVICE}")


@dataclass(frozen=True)
class Terms:
    """What a worker must meet. They go with every task, since a worker may join at any time."""

    edition: tuple[tuple[str, str | None], ...]
    lake: str
    probe: str  # a file that the run has just written

    @lru_cache(maxsize=8)  # noqa: B019
    def check(self, worker: str) -> None:
        _compare(f"The worker {worker}", dict(_edition()), dict(self.edition))
        try:
            storage = Storage(self.lake)
            storage.write(self.probe, storage.read(self.probe))
        except OSError as error:
            cause = "the lake is not there" if isinstance(error, FileNotFoundError) else error
            raise LakeError(
                f"The worker {worker} cannot use {self.lake}: {cause}. Workers need the lake at the same path or "
                "URL, and their own credentials for it."
            ) from error


def _refusal(terms: Terms, dask_worker: Any) -> FondsError | None:
    try:
        terms.check(dask_worker.address)
    except FondsError as error:
        return error
    return None


def _security(settings: Settings, address: str) -> Security | None:
    """Without the table, Dask's own configuration applies."""
    if not (tls := settings.tls):
        return None
    if not address.startswith("tls://"):
        raise BadInputError(f"The setting [tls] is given, so the scheduler's address must start with tls://: {address}")
    files = {"tls_ca_file": tls.ca or tls.cert, "tls_client_cert": tls.cert, "tls_client_key": tls.key or tls.cert}
    security = Security(require_encryption=True, **{name: str(path.expanduser()) for name, path in files.items()})
    try:
        security.get_connection_args("client")
    except (OSError, ssl.SSLError) as error:
        raise BadInputError(
            f"[tls]: {', '.join(map(str, dict.fromkeys(files.values())))} cannot be used: {error}"
        ) from error
    return security


def _connect(settings: Settings, address: str) -> Client:
    security = _security(settings, address)
    try:
        with warnings.catch_warnings(action="ignore"):  # of versions, which are compared below
            return Client(address, timeout=settings.scheduler_wait_seconds, security=security, set_as_default=False)
    except (OSError, TypeError, ValueError, RuntimeError) as error:
        hint = "" if security or not address.startswith("tls://") else " Give its certificates in the setting [tls]."
        raise FondsError(f"The scheduler at {address} cannot be reached: {error.__cause__ or error}.{hint}") from error


def _compare_basics(client: Client) -> None:
    """Dask reports these without running any of our code, which another Python could not even load."""

    def basics(report: dict[str, Any]) -> dict[str, Any]:
        found = report["packages"]
        return {"Python": _minor(found["python"])} | {
            name: found.get(name) for name in ("dask", "distributed", "fonds")
        }

    versions = client.get_versions(packages=["fonds"])
    _compare("The scheduler", basics(versions["scheduler"]), ours := basics(versions["client"]))
    for address, report in versions["workers"].items():
        _compare(f"The worker {address}", basics(report), ours)


def await_workers(client: Client, settings: Settings) -> None:
    try:
        client.wait_for_workers(1, settings.scheduler_wait_seconds)
    except TimeoutError as error:
        waited = f"{settings.scheduler_wait_seconds:g} s (scheduler_wait_seconds)"
        raise FondsError(
            f"The Dask scheduler has had no workers for {waited}. Start some, and run this again."
        ) from error


@contextmanager
def joined(settings: Settings, address: str) -> Iterator[tuple[Client, Terms]]:
    storage = Storage(settings.lake)
    terms = Terms(_edition(), storage.url, f"indices/.{uuid.uuid4().hex}.partial")
    with _connect(settings, address) as client:
        await_workers(client, settings)
        _compare_basics(client)
        storage.write(terms.probe, b"")
        try:
            for worker, refusal in client.run(_refusal, terms, on_error="return").items():
                if isinstance(refusal, FondsError):
                    raise refusal
                if refusal and not isinstance(refusal, OSError):  # one that has just died is no obstacle
                    raise FondsError(f"The worker {worker} cannot load this run's code ({refusal!r}). {_ADVICE}")
            yield client, terms
        finally:
            with suppress(OSError):
                storage.delete(terms.probe)
