"""The GPU that this process works on, if any. Code that could use one asks here, and otherwise never loads torch."""

import os
import shutil

_chosen: str | None = None


def gpus() -> int:
    """How many GPUs torch can use. A machine with no NVIDIA driver is not made to load torch to find out."""
    if not (shutil.which("nvidia-smi") or os.path.exists("/dev/nvidiactl")):
        return 0
    import torch

    return torch.cuda.device_count() if torch.cuda.is_available() else 0


def use(device: str | None) -> None:
    """`device` is torch's name for it, such as `cuda:0`."""
    global _chosen
    _chosen = device


def chosen() -> str | None:
    return _chosen
