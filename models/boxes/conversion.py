"""Convert a transformers model into the encoder that the lake keeps. Searches then need neither torch nor a hub."""

import logging
import tempfile
import warnings
from pathlib import Path

import torch
import transformers
from onnxruntime.quantization import quantize_dynamic

from fonds.models.boxes.hub import pretrained


class _MeanPooled(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        states = self.model(input_ids=ids, attention_mask=torch.ones_like(ids)).last_hidden_state
        return torch.nn.functional.normalize(states.mean(1), dim=1)


def exported(model: torch.nn.Module, tokenizer: transformers.PreTrainedTokenizerBase) -> tuple[bytes, bytes]:
    """The 8-bit ONNX model and the tokenizer. `model` takes one text's tokens."""
    example = tokenizer("Which box should I open?", return_tensors="pt")["input_ids"]
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        exact = Path(scratch, "exact.onnx")
        small = Path(scratch, "small.onnx")
        axes = {"ids": {1: "n"}}
        torch.onnx.export(model.cpu().eval(), (example,), exact, input_names=["ids"], dynamic_axes=axes, dynamo=False)
        # It gives advice through the root logger, which would set up logging for the whole program.
        logging.root.addHandler(silence := logging.NullHandler())
        try:
            quantize_dynamic(exact, small, per_channel=True, reduce_range=True)
        finally:
            logging.root.removeHandler(silence)
        return small.read_bytes(), tokenizer.backend_tokenizer.to_str().encode()


def convert(name: str) -> tuple[bytes, bytes]:
    model, tokenizer = pretrained(transformers.AutoModel, name, "encoder", attn_implementation="eager")
    return exported(_MeanPooled(model), tokenizer)
