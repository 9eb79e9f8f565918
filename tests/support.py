import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

FONDS = str(Path(sys.executable).with_name("fonds"))


def run(*arguments, **options):
    return subprocess.run([FONDS, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options)


def one(archive, query, *parameters):
    return archive.sql(query, parameters).column(0)[0].as_py()


def column(archive, query, *parameters):
    return archive.sql(query, parameters).column(0).to_pylist()


def place(hit):
    return Path(hit["file"]).name, hit["row"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listening(process):
    """The addresses on which a process and its children accept connections."""
    found = set()
    for member in [process, *process.children(recursive=True)]:
        try:
            found |= {c.laddr.ip for c in member.net_connections() if c.status == psutil.CONN_LISTEN}
        except psutil.NoSuchProcess:
            continue
    return found


@contextmanager
def serving(command, port, **options):
    """Run a server until the block ends."""
    with subprocess.Popen(
        [*map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    ) as server:
        try:
            for _ in range(900):
                assert server.poll() is None, f"{command[0]} stopped"
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield psutil.Process(server.pid)
        finally:
            server.kill()
