"""The reader's network: convolutions from a strip of ink to character scores, frame by frame."""

from typing import TYPE_CHECKING, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from fonds.models.handwriting.alphabet import CLASSES

if TYPE_CHECKING:
    from fonds.models.handwriting.strip import Strip


def _layer(convolution: nn.Conv2d, *after: nn.Module) -> nn.Sequential:
    return nn.Sequential(convolution, nn.BatchNorm2d(convolution.out_channels), *(after or [nn.SiLU()]))


def _square(inputs: int, outputs: int, stride: tuple[int, int] = (1, 1)) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)


class Network(nn.Module):
    """It sees about four letters to each side: enough for cursive, too few to learn names by heart."""

    def __init__(self) -> None:
        super().__init__()
        self.strokes = nn.Sequential(
            _layer(_square(1, 16), nn.MaxPool2d(2), nn.ReLU()),
            _layer(_square(16, 48), nn.MaxPool2d(2), nn.ReLU()),
            _layer(_square(48, 64)),
        )
        self.loops = _layer(_square(64, 64))
        self.squeeze = _layer(_square(64, 96, (2, 1)))
        self.letters = _layer(_square(96, 96))
        self.flatten = _layer(nn.Conv2d(96, 192, (4, 1), bias=False))
        self.context = nn.ModuleList(
            _layer(nn.Conv2d(192, 192, (1, 3), padding=(0, step), dilation=(1, step), bias=False))
            for step in (1, 2, 2, 1)
        )
        self.classes = nn.Conv2d(192, CLASSES, 1)

    def forward(self, ink: Tensor, inside: Tensor) -> Tensor:
        """Log probabilities, frames x classes. `inside` keeps each cell from seeing its neighbours."""
        x = self.strokes(ink)
        x = self.squeeze(x + self.loops(x))
        x = self.flatten(x + self.letters(x)) * inside
        for layer in self.context:
            x = x + layer(x) * inside
        return torch.log_softmax(self.classes(x)[0, :, 0].T, dim=1)

    def scores(self, strip: "Strip") -> Tensor:
        return self(*(torch.from_numpy(part).to(self.classes.weight.device) for part in (strip.ink, strip.inside)))

    @torch.no_grad()
    def read(self, strip: "Strip") -> NDArray[np.float32]:
        return self.scores(strip).cpu().numpy()

    @classmethod
    def from_onnx(cls, model: bytes) -> Self:
        """The network of an exported reader, with its 8-bit weights as floats and its normalisation folded in."""
        import onnx

        graph = onnx.load_from_string(model).graph
        network = cls().eval()
        stored = {item.name: torch.tensor(onnx.numpy_helper.to_array(item)).float() for item in graph.initializer}
        for node in graph.node:
            if node.op_type == "DequantizeLinear" and node.input[0] in stored:
                values, scale = stored[node.input[0]], stored[node.input[1]]  # weights are quantized around 0
                stored[node.output[0]] = values * scale.reshape(-1, *[1] * (values.ndim - 1))
            elif node.op_type == "Conv":
                convolution = network.get_submodule(name := node.name.split("/")[-2])
                convolution.weight, convolution.bias = (nn.Parameter(stored[part]) for part in node.input[1:])
                if "." in name:
                    network.set_submodule(f"{name.rpartition('.')[0]}.1", nn.Identity())
        return network
