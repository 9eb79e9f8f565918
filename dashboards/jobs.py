"""Run an ingest in a process of its own, so that it neither slows the dashboard nor stops with it."""

import json
import subprocess
import sys
import tempfile
from typing import Any, Literal

import fonds


class Job:
    def __init__(self, call: Literal["ingest", "retry"], **arguments: Any) -> None:
        self._said = tempfile.TemporaryFile()  # noqa: SIM115
        command = [sys.executable, "-P", "-m", __name__, call]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=self._said, start_new_session=True)
        assert self._process.stdin
        with self._process.stdin as asked:
            asked.write(json.dumps(arguments).encode())

    def outcome(self) -> str | None:
        """None until it has ended."""
        if self._process.poll() is None:
            return None
        self._said.seek(0)
        return self._said.read().decode(errors="replace").strip() or "The run stopped. The server's log has the cause."


if __name__ == "__main__":
    try:
        print(f"Done: {getattr(fonds.open(), sys.argv[1])(**json.load(sys.stdin))}")
    except fonds.FondsError as error:
        print(error)
