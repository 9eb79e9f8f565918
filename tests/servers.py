"""An S3 server and a Dask cluster on loopback, started with the commands of infra/compose.yaml.

PYTEST_DONT_REWRITE, since it is imported before it is taken for a plugin.
"""

import atexit
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil
import pytest
import s3fs
import yaml
from huggingface_hub.constants import HF_HOME

from tests.support import free_port

INFRA = Path(__file__).resolve().parents[1] / "infra"
COMPOSE = yaml.safe_load((INFRA / "compose.yaml").read_text())["services"]
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


def kill(process):
    """With its children."""
    with suppress(psutil.NoSuchProcess):
        for member in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@cache
def can_unshare():
    return (
        bool(shutil.which("unshare")) and not subprocess.run(["unshare", "-mn", "true"], capture_output=True).returncode
    )


class Server:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="fonds-test-"))
        atexit.register(shutil.rmtree, self.folder, ignore_errors=True)

    def launch(self, command, environment):
        with (self.folder / "log").open("ab") as log:
            options = {"cwd": self.folder, "stdout": log, "stderr": log}
            process = subprocess.Popen([*map(str, command)], env=os.environ | {"PATH": PATH} | environment, **options)
        atexit.register(lambda: process.poll() is None and kill(process))
        return process


class Store(Server):
    def __init__(self):
        if not shutil.which("weed"):
            pytest.skip("SeaweedFS (weed) is not installed")
        super().__init__()
        names = (f"{server}.port{grpc}" for server in ("master", "volume", "filer", "s3") for grpc in ("", ".grpc"))
        self.ports = {name: free_port() for name in names}
        self.environment = {
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test-secret",
            "AWS_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.ports['s3.port']}",
            "AWS_ALLOW_HTTP": "true",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.fs = s3fs.S3FileSystem(
            key="test",
            secret="test-secret",
            endpoint_url=self.environment["AWS_ENDPOINT_URL"],
            use_listings_cache=False,
        )
        self.start()

    def _is_ready(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(OSError):
            self.fs.makedirs("fonds", exist_ok=True)
            return self.fs.pipe_file("fonds/ready", os.urandom(2**16)) or True

    def start(self):
        command = COMPOSE["store"]["command"].replace("0.0.0.0", "127.0.0.1").replace("/data", str(self.folder))
        ports = (f"-{name}={port}" for name, port in self.ports.items())
        self.process = self.launch(["weed", *command.split(), *ports], self.environment)
        until(lambda: answers(self.ports["s3.port"]) and self._is_ready())

    def place(self):
        return f"s3://fonds/{uuid.uuid4().hex[:8]}"


class Dask(Server):
    """Its workers have their own folders, and where the system allows it they cannot see `private` at all."""

    def __init__(self, environment):
        super().__init__()
        self.port, self.pem, self.private = free_port(), self.folder / "dask.pem", self.folder / "private"
        self.address = f"tls://127.0.0.1:{self.port}"
        self.private.mkdir()
        subprocess.run([INFRA / "certificate.sh", self.pem], check=True, capture_output=True)
        config = (INFRA / "dask.yaml").read_text().replace("/etc/fonds/tls/dask.pem", str(self.pem))
        (self.folder / "dask.yaml").write_text(config)
        self.environment = environment | {"DASK_CONFIG": str(self.folder / "dask.yaml")}
        self.settings = {"scheduler": self.address, "tls": {"cert": self.pem}}
        self.variables = environment | {"FONDS_SCHEDULER": self.address, "FONDS_TLS__CERT": str(self.pem)}
        self.scheduler = self.launch(self.here(COMPOSE["scheduler"]["command"]), self.environment)
        until(lambda: answers(self.port))

    def here(self, command):
        """A command of infra/, with loopback for its hosts."""
        command = re.sub(r"tls://[\w-]+:8786|\$\{FONDS_SCHEDULER\}", self.address, command).replace(
            "0.0.0.0", "127.0.0.1"
        )
        command = re.sub(r"\$\{WORKERS.*?\}", "2", command).replace("--port 8786", f"--port {self.port}")
        words = shlex.split(command.replace("/opt/fonds/bin/", ""))
        return words + ["--host", "127.0.0.1"] * (words[:2] == ["dask", "worker"])

    def add_workers(self, count=2, **environment):
        own = Path(tempfile.mkdtemp(dir=self.folder))
        command = [*self.here(COMPOSE["worker"]["command"]), "--nworkers", count]
        if can_unshare():
            command = ["unshare", "-m", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', self.private, *command]
        return self.launch(
            command,
            self.environment | {"TMPDIR": str(own), "XDG_CACHE_HOME": str(own), "HF_HOME": HF_HOME} | environment,
        )


@cache
def shared_store():
    return Store()


@cache
def shared_dask():
    dask = Dask(shared_store().environment)
    dask.workers = dask.add_workers()
    return dask


@pytest.fixture
def store(monkeypatch):
    """One for all tests."""
    for name, value in shared_store().environment.items():
        monkeypatch.setenv(name, value)
    return shared_store()


@pytest.fixture
def dask(store):
    return shared_dask()


@pytest.fixture(params=["disk", "s3"])
def place(request, tmp_path):
    """Where a lake can be made."""
    return request.getfixturevalue("store").place() if request.param == "s3" else str(tmp_path / "a [place]")
