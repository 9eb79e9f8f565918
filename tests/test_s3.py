"""The lake in a bucket of a real S3 server, SeaweedFS, on loopback."""

import json
import os
import shutil
import time

import pytest
import s3fs

from tests.support import free_port, run, serving


@pytest.fixture
def environment(tmp_path):
    if not shutil.which("weed"):
        pytest.skip("SeaweedFS (weed) is not installed")
    ports = {
        f"{server}.port{grpc}": free_port() for server in ("master", "volume", "filer", "s3") for grpc in ("", ".grpc")
    }
    keys = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test-secret", "AWS_REGION": "us-east-1"}
    address = f"http://127.0.0.1:{ports['s3.port']}"
    options = [
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        f"-dir={tmp_path}",
        "-s3",
        "-s3.port.iceberg=0",
        "-master.telemetry=false",
        "-master.volumeSizeLimitMB=64",
    ]
    with serving(
        ["weed", "server", *options, *(f"-{k}={v}" for k, v in ports.items())], ports["s3.port"], env=os.environ | keys
    ):
        bucket = s3fs.S3FileSystem(key="test", secret="test-secret", endpoint_url=address)
        for _ in range(100):
            try:
                bucket.makedirs("archive", exist_ok=True)
                bucket.pipe("archive/ready", b"x")
                break
            except OSError:
                time.sleep(0.3)
        yield (
            os.environ
            | keys
            | {"AWS_ENDPOINT_URL": address, "AWS_ALLOW_HTTP": "true", "FONDS_LAKE": "s3://archive/lake"}
        )


def test_a_lake_in_a_bucket_is_written_and_searched(environment, demo_files, tmp_path):
    def first(*arguments):
        result = run(*arguments, "--format", "json", env=environment)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)[0]

    assert first("ingest", *demo_files)["outcome"] == "read"
    assert first("ingest", *demo_files)["outcome"] == "unchanged"
    assert first("rows", "Cordelia Marlowe")["name"] == "Marlowe, Cordelia"
    assert first("boxes", "influenza")["box"] == "5"
    assert first("sql", "SELECT (SELECT count(*) FROM sheets) AS sheets, count(*) AS runs FROM runs") == {
        "sheets": 3,
        "runs": 1,
    }
    assert not list(tmp_path.glob("s3*"))
