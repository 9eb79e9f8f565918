import os

import numpy as np
import psutil

from fonds.models import device
from fonds.models.indices.references import nearest_references
from fonds.pipelines.execution import gpus
from fonds.pipelines.execution.cluster import Cluster, Crash
from fonds.settings import Settings
from tests.support import listening


def test_the_cluster_is_private_and_gives_up_only_the_item_that_kills_a_worker():
    def doubled(batch):
        if 7 in batch:
            os._exit(1)
        return [2 * item for item in batch]

    environment, told = dict(os.environ), []
    with Cluster(Settings(workers=2), lambda *progress: told.append(progress)) as cluster:
        assert cluster.start().scheduler.address.startswith("tls://127.0.0.1:")
        assert listening(psutil.Process()) == {"127.0.0.1"}
        results = list(cluster.batches("Doubling", doubled, range(14), 4))
    assert [batch for batch, result in results if isinstance(result, Crash)] == [[7]]
    assert sorted(item for _, result in results if isinstance(result, list) for item in result) == [
        2 * n for n in range(14) if n != 7
    ]
    assert (told[0], told[-1]) == (("Doubling", 0, 14), ("Doubling", 14, 14))
    assert dict(os.environ) == environment


def test_work_for_a_gpu_goes_to_the_worker_with_one_and_never_waits_for_it():
    def where(batch):
        assert nearest_references(np.eye(3), np.eye(3, dtype=np.float32), 1).ravel().tolist() == [0, 1, 2]
        return device.chosen()

    def places():
        return [place for _ in range(3) for _, place in cluster.each("Assigning", where, [1], 1, gpu=True)]

    with Cluster(Settings(workers=2, gpu=False), lambda *_: None) as cluster:
        client = cluster.start()
        assert places() == [None] * 3
        # The GPU's code runs on torch's CPU device, on one worker.
        client.run(gpus.advertise, gpu="cpu", workers=[having := min(client.nthreads())])
        assert gpus.placement(client)["workers"] == [having]
        assert places() == ["cpu"] * 3
        client.retire_workers([having])
        assert places() == [None] * 3
