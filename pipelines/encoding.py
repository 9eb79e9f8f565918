"""Keep the sentence encoder in the lake, and the vector of each text that the box ranking reads."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import platformdirs
import pyarrow as pa

from fonds.errors import FondsError
from fonds.lake.draft import Draft
from fonds.lake.parts import keep_table, load_table
from fonds.lake.snapshot import Snapshot
from fonds.lake.storage import Storage, digest
from fonds.models.arrays import matrix_of
from fonds.models.boxes.encoder import MAX_CHARACTERS, Embeddings, Encoder
from fonds.pipelines.cluster import Cluster
from fonds.settings import Settings

_CONVERSION = 1  # raise it when the same model would be converted differently
BOX_INDICES = "indices/boxes"  # the folder in the lake
_ENCODER_FILES = ("encoder.onnx", "tokenizer.json")


def _cached_encoder(name: str) -> Path:
    """This machine converts a model once, whatever the number of lakes."""
    stamps = [(file.name, file.stat().st_mtime) for file in sorted(Path(name).glob("*"))] if Path(name).is_dir() else []
    folder = platformdirs.user_cache_path("fonds") / digest(repr((_CONVERSION, name, stamps)).encode())[:16]
    cache = Storage(folder)
    if not all(map(cache.exists, _ENCODER_FILES)):
        from fonds.models.boxes.conversion import convert

        try:
            converted = convert(name)
        except (OSError, ValueError, RuntimeError) as error:
            cause = str(error).strip().splitlines()[0]
            advice = "Connect to the Hugging Face hub once, or set `encoder` to a folder that holds a model"
            raise FondsError(f"the sentence encoder {name} cannot be loaded ({cause}). {advice}") from error
        for file, data in zip(_ENCODER_FILES, converted, strict=True):
            cache.write(file, data)
    return folder


def pin_encoder(draft: Draft, settings: Settings) -> None:
    """Put the encoder into the lake, unless it is there."""
    models = draft.release.models
    if models.get("encoder_name") != settings.encoder:
        folder = _cached_encoder(settings.encoder)
        for file in map(Path, _ENCODER_FILES):
            models[file.stem] = draft.storage.keep("models", (folder / file).read_bytes(), file.suffix)
        models["encoder_name"] = settings.encoder


@lru_cache(maxsize=1)
def _encoder(lake: str, model: str, tokenizer: str) -> Encoder:
    return Encoder(Storage(lake).read(model), Storage(lake).read(tokenizer))


def _encode(texts: list[str], lake: str, model: str, tokenizer: str) -> Embeddings:
    return _encoder(lake, model, tokenizer).encode(texts)


def text_key(text: str) -> str:
    return digest(text[:MAX_CHARACTERS].encode())[:24]


def embeddings(snapshot: Snapshot) -> dict[str, Embeddings]:
    stored = snapshot.release.indices.get("embeddings")
    if not stored or stored["encoder"] != snapshot.release.models["encoder"]:
        return {}
    table = load_table(snapshot.storage, stored["path"])
    return dict(zip(table["key"].to_pylist(), matrix_of(table["vector"], np.float16), strict=True))


def refresh_embeddings(draft: Draft, texts: set[str], cluster: Cluster) -> None:
    """Only texts that the last release lacked are encoded."""
    known, models = embeddings(draft), draft.release.models
    keyed = {text_key(text): text[:MAX_CHARACTERS] for text in texts}
    missing = [keyed[key] for key in sorted(keyed) if key not in known]
    for batch, vectors in cluster.each(
        "Encoding texts", _encode, missing, 500, draft.storage.url, models["encoder"], models["tokenizer"]
    ):
        known |= zip(map(text_key, batch), vectors, strict=True)
    table = pa.table({"key": sorted(keyed), "vector": [known[key].tobytes() for key in sorted(keyed)]})
    draft.release.indices["embeddings"] = {
        "path": keep_table(draft.storage, BOX_INDICES, table),
        "encoder": models["encoder"],
    }
