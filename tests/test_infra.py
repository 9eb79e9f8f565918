"""infra/ against each tool's own validator. Its commands are run here, and by servers.py for every cluster test."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tomllib
import urllib.request
from datetime import UTC, datetime
from importlib.metadata import distribution
from pathlib import Path

import jsonschema
import kubernetes_validate
import psutil
import pytest
import yaml

import fonds
from fonds.pipelines.execution.cluster import _WORKER_ENVIRONMENT
from fonds.pipelines.schedule import first_due
from fonds.settings import Settings
from tests.servers import COMPOSE, INFRA, PATH
from tests.support import free_port, serving

pytest_plugins = ["tests.servers"]
MANIFESTS = [
    manifest
    for name in yaml.safe_load((INFRA / "kubernetes/kustomization.yaml").read_text())["resources"]
    for manifest in yaml.safe_load_all((INFRA / "kubernetes" / name).read_text())
]
UNITS = {path.stem.removeprefix("fonds-"): path.read_text() for path in INFRA.glob("systemd/*.service")}


def tool(name):
    return shutil.which(name, path=PATH) or pytest.skip(f"{name} is not installed")


def called(*command, **options):
    return subprocess.run([*map(str, command)], capture_output=True, text=True, timeout=300, **options)


def containers(part):
    if isinstance(part, dict):
        yield from part.get("containers", ())
    for inner in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        yield from containers(inner)


PODS = {container["name"]: shlex.join(container["args"]) for container in containers(MANIFESTS)}


def started_by(unit):
    return re.search(r"^ExecStart=(.*)", UNITS[unit], re.MULTILINE)[1]


def test_the_dockerfile_is_valid_and_is_given_what_it_installs():
    result = called(tool("hadolint"), INFRA / "Dockerfile")
    assert result.returncode == 0, result.stdout
    project = tomllib.loads((INFRA.parent / "pyproject.toml").read_text())
    needed = {*project["tool"]["setuptools"]["package-dir"].values(), *project["project"]["license-files"]}
    needed |= {project["project"]["readme"], *re.findall(r"COPY .*?(infra/\S+)", (INFRA / "Dockerfile").read_text())}
    assert needed <= set(re.findall(r"^!(.*)", (INFRA / "Dockerfile.dockerignore").read_text(), re.MULTILINE))


def test_compose_is_valid_has_no_password_of_its_own_and_opens_only_the_dashboard():
    command = tool("docker-compose"), "--env-file", os.devnull, "--file", INFRA / "compose.yaml", "--profile", "gpu"
    given = os.environ | {"STORE_USER": "u", "SOURCES": "/tmp"}
    assert "Set STORE_PASSWORD" in called(*command, "config", env=given).stderr
    result = called(*command, "config", env=given | {"STORE_PASSWORD": "p"})
    assert (result.returncode, result.stderr) == (0, "")
    services = yaml.safe_load(result.stdout)["services"]
    opened = {(name, port["host_ip"]) for name, service in services.items() for port in service.get("ports", ())}
    assert opened == {("dashboard", "127.0.0.1")} and "gpu-worker" in services


def _closed(schema):
    """Kubernetes drops the fields that a custom resource's schema lacks, so a misspelt one must fail here."""
    if not isinstance(schema, dict):
        return schema
    inner = {key: _closed(value) for key, value in schema.items()}
    if schema.get("x-kubernetes-int-or-string"):
        inner.pop("type", None)
    is_object = schema.get("type") == "object" and "properties" in schema
    return {"additionalProperties": False} | inner if is_object else inner


def test_the_kubernetes_manifests_fit_their_schemas():
    chart = "dask_kubernetes/operator/deployment/helm/dask-kubernetes-operator/crds/daskcluster.yaml"
    definition = yaml.load(distribution("dask-kubernetes").locate_file(chart).read_text(), yaml.CSafeLoader)
    for manifest in MANIFESTS:
        if manifest["kind"] == "DaskCluster":
            (version,) = definition["spec"]["versions"]
            assert manifest["apiVersion"] == f"{definition['spec']['group']}/{version['name']}"
            schema = _closed(version["schema"]["openAPIV3Schema"]["properties"]["spec"])
            jsonschema.Draft4Validator(schema).validate(manifest["spec"])
        else:
            kubernetes_validate.validate(manifest, kubernetes_validate.latest_version(), strict=True)
    assert {manifest["kind"] for manifest in MANIFESTS} >= {"DaskCluster", "CronJob"}


def test_the_systemd_units_are_valid(tmp_path):
    for name, text in UNITS.items():
        (tmp_path / f"{name}.service").write_text(text.replace("/opt/fonds/bin", str(Path(sys.executable).parent)))
    result = called(tool("systemd-analyze"), "verify", *tmp_path.glob("*.service"))
    assert (result.returncode, result.stdout, result.stderr, len(UNITS)) == (0, "", "", 4)


def test_the_sample_settings_are_valid(tmp_path):
    (config,) = (manifest["data"] for manifest in MANIFESTS if manifest["kind"] == "ConfigMap")
    for text in (config["fonds.toml"], (INFRA / "fonds.toml").read_text()):
        (tmp_path / "fonds.toml").write_text(text)
        assert len(first_due(fonds.open()._storage, Settings(), datetime.now(UTC))) == 2


def test_every_scheduler_and_worker_is_started_as_the_tested_ones_are(dask):
    for name in ("scheduler", "worker"):
        assert dask.here(COMPOSE[name]["command"]) == dask.here(PODS[name]) == dask.here(started_by(name))
    assert COMPOSE["gpu-worker"]["command"] == COMPOSE["worker"]["command"]
    config = yaml.safe_load((INFRA / "dask.yaml").read_text())["distributed"]
    assert config["comm"]["require-encryption"] and config["nanny"]["pre-spawn-environ"] == _WORKER_ENVIRONMENT


def test_the_setup_and_the_health_check_of_compose_run(store, tmp_path):
    script = COMPOSE["setup"]["command"][-1].replace("/etc/fonds/tls", str(tmp_path)).replace("'fonds'", "'made'")
    (tmp_path / "fonds-certificate").symlink_to(INFRA / "certificate.sh")
    keys = set()
    for _ in range(2):
        assert called("sh", "-c", script, env=os.environ | {"PATH": f"{tmp_path}:{PATH}"}).returncode == 0
        keys.add((tmp_path / "dask.pem").read_text())
    assert len(keys) == 1 and (tmp_path / "dask.pem").stat().st_mode & 0o777 == 0o600 and store.fs.exists("made")
    probe = COMPOSE["store"]["healthcheck"]["test"].split()[-1].replace("8333", str(store.ports["s3.port"]))
    assert urllib.request.urlopen(urllib.request.Request(probe, method="HEAD")).status == 200


@pytest.fixture
def watching(copy, demo_files, tmp_path):
    """The environment of a pass that has one small thing to do on a worker."""
    scan = shutil.copy(sorted(demo_files[1].iterdir())[0], tmp_path / "cut.jpg")
    os.truncate(scan, 100)
    (tmp_path / "fonds.toml").write_text(f'settle_seconds = 0\n[[sources]]\npath = "{scan}"\n')
    return os.environ | {"PATH": PATH, "FONDS_LAKE": copy.url}


def test_the_commands_of_the_passes_run(dask, copy, watching):
    environment = watching | dask.environment  # as in the image, Dask's own configuration has the key
    result = called(*dask.here(PODS["run"]), env=environment)
    assert result.returncode == 1 and "failed: " in result.stderr and "cut.jpg" in result.stderr, result.stderr
    for command in (COMPOSE["runs"]["command"], started_by("schedule")):
        with subprocess.Popen(dask.here(command), env=environment, stdout=subprocess.PIPE, text=True) as service:
            assert "Next pass at" in service.stdout.readline()
            service.send_signal(signal.SIGTERM)
            assert service.wait(60) == 0 and "Stopped." in service.stdout.read()


def test_the_commands_of_the_dashboard_run(dask, watching):
    assert dask.here(COMPOSE["dashboard"]["command"]) == dask.here(PODS["dashboard"])
    for command in (PODS["dashboard"], started_by("dashboard")):
        with serving(dask.here(command.replace("8501", str(port := free_port()))), port, env=watching):
            assert urllib.request.urlopen(f"http://127.0.0.1:{port}/_stcore/health").status == 200


def test_slurm_jobs_become_workers(copy, watching, tmp_path):
    """`sbatch` is played by a script that runs the job here."""
    scripts = {
        "sbatch": 'cp "$1" job.sh; setsid bash job.sh >job.log 2>&1 & echo $! | tee job.pid',
        "scancel": 'kill -- "-$1"',
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/bash\n{script}\n")
        (tmp_path / name).chmod(0o755)
    loopback = next(name for name, found in psutil.net_if_addrs().items() if found[0].address == "127.0.0.1")
    options = "--jobs", 1, "--cores", 1, "--interface", loopback, "--queue", "short", "--wait", 120
    result = called(sys.executable, INFRA / "slurm/run.py", *options, env=watching | {"PATH": f"{tmp_path}:{PATH}"})
    assert "1 failed" in result.stdout and "cut.jpg" in result.stdout, result.stderr
    job = (tmp_path / "job.sh").read_text()
    assert "#SBATCH -p short" in job and " tls://127.0.0.1:" in job and not list(tmp_path.glob(".fonds-*"))
