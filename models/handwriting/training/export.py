"""Turn a trained network into the 8-bit ONNX model that workers run."""

import tempfile
import warnings
from collections.abc import Iterator, Sequence
from copy import deepcopy
from pathlib import Path
from typing import cast

import onnx
import torch
from onnxruntime import quantization

from fonds.models.handwriting.network import Network
from fonds.models.handwriting.strip import Ink, Strip


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, strips: Sequence[Strip]) -> None:
        self._inputs: Iterator[dict[str, Ink]] = ({"ink": strip.ink, "inside": strip.inside} for strip in strips)

    def get_next(self) -> dict[str, Ink] | None:
        return next(self._inputs, None)


def _left_exact(model: Path) -> list[str]:
    """The first layer has one input channel and runs faster as it is; the last gives the probabilities."""
    return [
        node.name for node in onnx.load(model).graph.node if node.name.startswith(("/strokes/strokes.0/", "/classes"))
    ]


def export(network: Network, samples: Sequence[Strip]) -> bytes:
    """`samples` show the range of each layer's values."""
    example = torch.from_numpy(samples[0].ink), torch.from_numpy(samples[0].inside)
    axes = {"ink": {3: "width"}, "inside": {3: "frames"}}
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        exact = Path(scratch, "exact.onnx")
        small = Path(scratch, "small.onnx")
        frozen = deepcopy(network).cpu().eval()
        second = cast(torch.nn.Sequential, frozen.strokes[1])
        second[2], second[3] = second[3], second[2]  # the same result, in the order that ONNX Runtime can fuse
        torch.onnx.export(frozen, example, exact, input_names=list(axes), dynamic_axes=axes, dynamo=False)
        quantization.quant_pre_process(exact, exact, skip_symbolic_shape=True)
        quantization.quantize_static(
            exact,
            small,
            _Samples(samples),
            op_types_to_quantize=["Conv", "Relu", "MaxPool", "Add", "Mul", "Sigmoid"],
            nodes_to_exclude=_left_exact(exact),
            per_channel=True,
            reduce_range=True,  # without VNNI, full-range weights overflow the processor's 16-bit sums
            activation_type=quantization.QuantType.QUInt8,
        )
        return small.read_bytes()
