import os

import psutil

from fonds.pipelines.cluster import Cluster, Crash
from tests.support import listening


def test_the_cluster_is_private_and_gives_up_only_the_item_that_kills_a_worker():
    def doubled(batch):
        if 7 in batch:
            os._exit(1)
        return [2 * item for item in batch]

    environment, told = dict(os.environ), []
    with Cluster(2, lambda *progress: told.append(progress)) as cluster:
        assert cluster.start().scheduler.address.startswith("tls://127.0.0.1:")
        assert listening(psutil.Process()) == {"127.0.0.1"}
        results = list(cluster.batches("Doubling", doubled, range(14), 4))
    assert [batch for batch, result in results if isinstance(result, Crash)] == [[7]]
    assert sorted(item for _, result in results if isinstance(result, list) for item in result) == [
        2 * n for n in range(14) if n != 7
    ]
    assert (told[0], told[-1]) == (("Doubling", 0, 14), ("Doubling", 14, 14))
    assert dict(os.environ) == environment
