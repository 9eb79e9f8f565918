"""One pass of `fonds run`, on workers that SLURM starts. Run it in the folder that has fonds.toml."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import dask.config
import yaml
from dask_jobqueue import SLURMCluster
from distributed import Security

import fonds
from fonds.progress import line_progress

INFRA = Path(__file__).resolve().parents[1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=4)
    parser.add_argument("--cores", type=int, default=16, help="of each job; each is a worker with 3 GB")
    parser.add_argument("--walltime", default="08:00:00")
    parser.add_argument("--queue")
    parser.add_argument("--account")
    parser.add_argument("--interface", help="the network that the nodes share, such as ib0")
    parser.add_argument("--wait", type=float, default=3600, help="seconds to wait for the first job to start")
    given = parser.parse_args()
    # The key lasts as long as the pass, in a folder that the nodes share and only this user can read.
    with tempfile.TemporaryDirectory(prefix=".fonds-", dir=".") as folder:
        pem = str(Path(folder, "dask.pem").absolute())
        subprocess.run(["sh", INFRA / "certificate.sh", pem], check=True, capture_output=True)
        config = (INFRA / "dask.yaml").read_text().replace("/etc/fonds/tls/dask.pem", pem)
        (settings := Path(pem).with_name("dask.yaml")).write_text(config)
        dask.config.update(dask.config.config, yaml.safe_load(config))
        files = {f"tls_{role}_{part}": pem for role in ("client", "scheduler", "worker") for part in ("cert", "key")}
        with SLURMCluster(
            cores=given.cores,
            processes=given.cores,
            memory=f"{3 * given.cores}GB",
            walltime=given.walltime,
            queue=given.queue,
            account=given.account,
            interface=given.interface,
            security=Security(tls_ca_file=pem, **files),
            scheduler_options={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            job_script_prologue=[f"export DASK_CONFIG='{settings}'"],
            worker_extra_args=["--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
        ) as cluster:
            cluster.scale(jobs=given.jobs)
            archive = fonds.open(
                scheduler=cluster.scheduler_address, scheduler_wait_seconds=given.wait, tls={"cert": pem}
            )
            report = archive.run(progress=line_progress())
    print(*report.failed, report, sep="\n")
    return 1 if report.failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except fonds.FondsError as error:
        print(f"fonds: {error}", file=sys.stderr)
        sys.exit(2)
