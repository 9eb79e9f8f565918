"""Workers with a GPU say so, and work that can use one goes to them first."""

import os
from typing import Any

from distributed import Client, Worker, WorkerPlugin

from fonds.models import device

RESOURCE = "GPU"


async def advertise(dask_worker: Worker, gpu: str) -> None:
    device.use(gpu)
    await dask_worker.set_resources(**{RESOURCE: 1})


class Advertiser(WorkerPlugin):
    """A machine's workers share its GPUs: most of a sheet's cost is on the CPU, so one worker could not feed one."""

    name = "fonds-gpu"

    async def setup(self, worker: Worker) -> None:
        if count := device.gpus():
            await advertise(worker, f"cuda:{(worker.name if isinstance(worker.name, int) else os.getpid()) % count}")


def placement(client: Client) -> dict[str, Any]:
    """Options for `submit`. Asking for the resource itself would leave a task waiting for ever if no worker has it."""
    workers = client.scheduler_info(n_workers=-1)["workers"]
    having = [address for address, worker in workers.items() if worker["resources"].get(RESOURCE)]
    return {"workers": having, "allow_other_workers": True} if having else {}
