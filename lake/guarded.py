"""SQL from a web page: one SELECT, in a process of its own that can touch no file and is held to limits.

DuckDB's own settings are not enough: its memory limit does not bound one large string.
"""

import json
import os
import resource
import subprocess
import sys
import threading
from dataclasses import asdict

import duckdb
import pyarrow as pa

from fonds.errors import BadInputError, FondsError
from fonds.lake.release import Release
from fonds.lake.snapshot import Snapshot
from fonds.lake.sql import connected
from fonds.lake.storage import Storage

SECONDS, MEMORY, ROWS, RESULT, LENGTH = 20, 2 * 2**30, 100_000, 32 * 2**20, 20_000
_REFUSED = 3  # the child's exit status when it has written a message in place of rows
_TOO_LARGE = f"The query needs more than {MEMORY // 2**30} GiB of memory. Narrow it, or use fonds sql."
_LOCKED = f"""
SET threads = 1; SET memory_limit = '{MEMORY // 2**21}MiB'; SET temp_directory = '';
SET autoload_known_extensions = false; SET enable_external_access = false; SET lock_configuration = true"""
_CHILD = f"import fonds.starting as s; s.lighten_imports(); import {__name__} as guarded; guarded.child()"
_slots = threading.Semaphore(2)


def _answer(snapshot: Snapshot, query: str) -> pa.Table:
    with connected(snapshot, query) as database:
        database.execute(_LOCKED)
        statements = database.extract_statements(query)
        if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
            raise BadInputError("Only one SELECT at a time can be run here.")
        reader: pa.RecordBatchReader = database.sql(query).limit(ROWS + 1).to_arrow_reader(2048)
        batches, rows, size = [], 0, 0
        for batch in reader:
            if (size := size + batch.nbytes) > RESULT:
                raise BadInputError(f"The answer is larger than {RESULT // 2**20} MiB. Select less, or use fonds sql.")
            batches.append(batch)
            rows += len(batch)
        note = {"note": f"These are the first {ROWS:,} rows. fonds sql gives them all."} if rows > ROWS else None
        return pa.Table.from_batches(batches, reader.schema).slice(0, ROWS).replace_schema_metadata(note)


def child() -> None:
    asked = json.load(sys.stdin)
    os.nice(10)
    for limit, most in ((resource.RLIMIT_DATA, MEMORY), (resource.RLIMIT_CORE, 0), (resource.RLIMIT_CPU, 2 * SECONDS)):
        resource.setrlimit(limit, (most, most))
    pa.set_cpu_count(2)  # each thread's stack counts as memory
    try:
        answer = _answer(Snapshot(Storage(asked["lake"]), Release(**asked["release"])), asked["query"])
    except (FondsError, duckdb.Error, pa.ArrowException, OSError, MemoryError) as error:
        short = isinstance(error, MemoryError) or "out of memory" in str(error).lower()
        sys.stdout.buffer.write((_TOO_LARGE if short else str(error)[:2000]).encode(errors="replace"))
        sys.exit(_REFUSED)
    with pa.ipc.new_stream(sys.stdout.buffer, answer.schema) as writer:
        writer.write_table(answer)


def run_guarded(snapshot: Snapshot, query: str, seconds: float = SECONDS) -> pa.Table:
    if len(query) > LENGTH:
        raise BadInputError(f"The query has {len(query):,} characters; the limit is {LENGTH:,}.")
    asked = json.dumps({"lake": snapshot.storage.url, "release": asdict(snapshot.release), "query": query}).encode()
    lean = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}
    if not _slots.acquire(blocking=False):
        raise BadInputError("Two other queries are running. Try again in a moment.")
    try:
        command = [sys.executable, "-P", "-c", _CHILD]
        done = subprocess.run(command, input=asked, capture_output=True, timeout=seconds, env=os.environ | lean)
    except subprocess.TimeoutExpired as error:
        raise BadInputError(f"The query was stopped after {seconds:g} seconds. Narrow it, or use fonds sql.") from error
    finally:
        _slots.release()
    if done.returncode:
        raise BadInputError(done.stdout.decode() if done.returncode == _REFUSED else _TOO_LARGE)
    return pa.ipc.open_stream(done.stdout).read_all()
