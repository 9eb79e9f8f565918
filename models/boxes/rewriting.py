"""Rewrite a page of OCR as a short summary, as the box paper does."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch
import transformers

from fonds.models import device
from fonds.models.boxes.hub import pretrained

_PROMPT = "This is the first page of an archival document, read by OCR with some errors. Summarize it.\n\n"
_TOKENS_IN, _TOKENS_OUT = 384, 60


@lru_cache(maxsize=1)
def _model(name: str) -> tuple[Any, Any]:
    model, tokenizer = pretrained(transformers.AutoModelForSeq2SeqLM, name, "rewriter")
    return model.to(device.chosen() or "cpu").eval(), tokenizer


@torch.no_grad()
def rewritten(texts: Sequence[str], name: str) -> list[str]:
    """`name` is a sequence-to-sequence model, such as google/flan-t5-base."""
    model, tokenizer = _model(name)
    prompts = [_PROMPT + " ".join(text.split()) for text in texts]
    tokens = tokenizer(prompts, truncation=True, max_length=_TOKENS_IN, padding=True, return_tensors="pt").to(
        model.device
    )
    said = model.generate(**tokens, max_new_tokens=_TOKENS_OUT, do_sample=False, num_beams=1, no_repeat_ngram_size=3)
    return list(tokenizer.batch_decode(said, skip_special_tokens=True))
