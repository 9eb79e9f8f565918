"""Turn a trained network into the 8-bit ONNX model that workers run."""

import tempfile
import warnings
from collections.abc import Iterator, Sequence
from copy import deepcopy
from pathlib import Path

import torch
from onnxruntime import quantization

from fonds.models.handwriting.network import Network
from fonds.models.handwriting.strip import Ink, Strip

# The first layer has one input channel and runs faster as it is; the last gives the probabilities.
_LEFT_EXACT = [f"/strokes/strokes.0/strokes.0.{node}" for node in ("0/Conv", "2/MaxPool", "3/Relu")] + ["/classes/Conv"]


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, strips: Sequence[Strip]) -> None:
        self._inputs: Iterator[dict[str, Ink]] = ({"ink": strip.ink, "inside": strip.inside} for strip in strips)

    def get_next(self) -> dict[str, Ink] | None:
        return next(self._inputs, None)


def export(network: Network, samples: Sequence[Strip]) -> bytes:
    """`samples` show the range of each layer's values."""
    example = torch.from_numpy(samples[0].ink), torch.from_numpy(samples[0].inside)
    axes = {"ink": {3: "width"}, "inside": {3: "frames"}}
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        exact, small = Path(scratch, "exact.onnx"), Path(scratch, "small.onnx")
        frozen = deepcopy(network).cpu().eval()
        torch.onnx.export(frozen, example, exact, input_names=list(axes), dynamic_axes=axes, dynamo=False)
        quantization.quant_pre_process(exact, exact, skip_symbolic_shape=True)
        quantization.quantize_static(
            exact,
            small,
            _Samples(samples),
            op_types_to_quantize=["Conv", "Relu", "MaxPool", "Add", "Mul", "Sigmoid"],
            nodes_to_exclude=_LEFT_EXACT,
            per_channel=True,
            reduce_range=True,  # without VNNI, full-range weights overflow the processor's 16-bit sums
            activation_type=quantization.QuantType.QUInt8,
        )
        return small.read_bytes()
