"""Convert a transformers model into the encoder that the lake keeps. Searches then need neither torch nor a hub."""

import logging
import tempfile
import warnings
from pathlib import Path

import torch
import transformers
from onnxruntime.quantization import quantize_dynamic


class _MeanPooled(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        states = self.model(input_ids=ids, attention_mask=torch.ones_like(ids)).last_hidden_state
        return torch.nn.functional.normalize(states.mean(1), dim=1)


def convert(name: str) -> tuple[bytes, bytes]:
    """The 8-bit ONNX model and the tokenizer, for a name on the Hugging Face hub or a folder."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = _MeanPooled(transformers.AutoModel.from_pretrained(name, attn_implementation="eager")).eval()
    example = tokenizer("Which box should I open?", return_tensors="pt")["input_ids"]
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        exact, small = Path(scratch, "exact.onnx"), Path(scratch, "small.onnx")
        torch.onnx.export(model, (example,), exact, input_names=["ids"], dynamic_axes={"ids": {1: "n"}}, dynamo=False)
        # It gives advice through the root logger, which would set up logging for the whole program.
        logging.root.addHandler(silence := logging.NullHandler())
        try:
            quantize_dynamic(exact, small, per_channel=True, reduce_range=True)
        finally:
            logging.root.removeHandler(silence)
        return small.read_bytes(), tokenizer.backend_tokenizer.to_str().encode()
