"""Keep the text models in the lake, and what they have made of each text, so that nothing is worked out twice."""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
import pyarrow as pa
import pyarrow.compute as pc

from fonds.errors import FondsError
from fonds.lake.draft import Draft
from fonds.lake.parts import keep_table, load_table
from fonds.lake.snapshot import Snapshot
from fonds.lake.storage import Storage, digest
from fonds.models.boxes.encoder import MAX_CHARACTERS, Encode, Encoder
from fonds.pipelines.catalogue.edges import FIRST_PAGE
from fonds.pipelines.execution.cluster import Cluster
from fonds.settings import Settings

_CONVERSION = 1  # raise it when the same model would be converted differently
BOX_INDICES = "indices/boxes"  # the folder in the lake
_ENCODER_FILES = ("encoder.onnx", "tokenizer.json")


def converted_encoder(name: str) -> list[Path]:
    """Its model and its tokenizer. This machine converts a model once, whatever the number of lakes."""
    stamps = [(file.name, file.stat().st_mtime) for file in sorted(Path(name).glob("*"))] if Path(name).is_dir() else []
    folder = platformdirs.user_cache_path("fonds") / digest(repr((_CONVERSION, name, stamps)).encode())[:16]
    cache = Storage(folder)
    if not all(map(cache.exists, _ENCODER_FILES)):
        from fonds.models.boxes.conversion import convert

        for file, data in zip(_ENCODER_FILES, convert(name), strict=True):
            cache.write(file, data)
    return [folder / file for file in _ENCODER_FILES]


def pin_encoder(draft: Draft, settings: Settings) -> None:
    """Put the encoder into the lake, unless it is there."""
    models = draft.release.models
    if models.get("encoder_name") != settings.encoder:
        for file in converted_encoder(settings.encoder):
            models[file.stem] = draft.storage.keep("models", file.read_bytes(), file.suffix)
        models["encoder_name"] = settings.encoder


def text_key(text: str) -> str:
    return digest(text[: max(FIRST_PAGE, MAX_CHARACTERS)].encode())[:24]


def _remembered(snapshot: Snapshot, memory: str) -> dict[str, Any]:
    if not (stored := snapshot.release.indices.get(memory)):
        return {}
    table = load_table(snapshot.storage, stored["path"])
    return dict(zip(table["key"].to_pylist(), table["value"].to_pylist(), strict=True))


def _remember(
    draft: Draft,
    memory: str,
    model: str,
    texts: Collection[str],
    work: Callable[[list[str]], Iterable[tuple[list[str], Any]]],
) -> None:
    """Only texts that the last release lacked are given to `work`, and those that are gone are forgotten."""
    known = _remembered(draft, memory) if draft.release.indices.get(memory, {}).get("model") == model else {}
    keyed = {text_key(text): text[: max(FIRST_PAGE, MAX_CHARACTERS)] for text in texts}
    for batch, values in work([keyed[key] for key in sorted(keyed) if key not in known]):
        known |= zip(map(text_key, batch), values, strict=True)
    keys = sorted(keyed.keys() & known.keys())
    table = pa.table({"key": keys, "value": [known[key] for key in keys]})
    draft.release.indices[memory] = {"path": keep_table(draft.storage, BOX_INDICES, table), "model": model}


@lru_cache(maxsize=2)
def _encoder(lake: str, model: str, tokenizer: str) -> Encoder:
    return Encoder(Storage(lake).read(model), Storage(lake).read(tokenizer))


def _encode(texts: list[str], lake: str, model: str, tokenizer: str) -> list[bytes]:
    return [vector.tobytes() for vector in _encoder(lake, model, tokenizer).encode(texts)]


def refresh_vectors(draft: Draft, memory: str, files: Sequence[str], texts: Collection[str], cluster: Cluster) -> None:
    """`files` are an encoder's model and tokenizer."""
    doing = "Encoding texts with Edgeformer" if memory == "edges" else "Encoding texts"
    _remember(
        draft, memory, files[0], texts, lambda new: cluster.each(doing, _encode, new, 500, draft.storage.url, *files)
    )


def vectors_in(snapshot: Snapshot, memory: str) -> Encode:
    known = _remembered(snapshot, memory)
    return lambda texts: np.frombuffer(b"".join(known[text_key(text)] for text in texts), np.float16).reshape(
        len(texts), -1
    )


def rewrite(texts: list[str], model: str) -> list[str]:
    from fonds.models.boxes.rewriting import rewritten

    return rewritten(texts, model)


def refresh_summaries(draft: Draft, model: str | None, cluster: Cluster) -> None:
    if not model:
        draft.release.indices.pop("summaries", None)
        return
    texts = draft.distinct("documents", "text", pc.field("text").is_valid())

    def work(new: list[str]) -> Iterator[tuple[list[str], list[str]]]:
        try:
            yield from cluster.each("Rewriting texts", rewrite, new, 8, model, gpu=True)
        except FondsError as error:  # the rest of the run must go on
            logging.getLogger(__name__).warning("Some texts stand as they are, not rewritten: %s.", error)

    _remember(draft, "summaries", model, texts, work)


def summaries_in(snapshot: Snapshot) -> Callable[[str], str]:
    """A text that has no summary stands as it is."""
    known = _remembered(snapshot, "summaries")
    return lambda text: (known and known.get(text_key(text))) or text
