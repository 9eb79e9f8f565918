"""Build the index that ranks boxes and folders: encode the passages, count their words, and fit the mix."""

import io
import json
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
import pyarrow as pa
import pyarrow.parquet as pq

from fonds.errors import FondsError
from fonds.lake.arrays import matrix_of
from fonds.lake.draft import Draft
from fonds.lake.snapshot import Snapshot
from fonds.lake.storage import Storage, digest
from fonds.models.boxes import mix
from fonds.models.boxes.encoder import MAX_CHARACTERS, Embeddings, Encoder
from fonds.models.boxes.holdings import Holdings, Passages
from fonds.models.boxes.terms import numbered
from fonds.pipelines.cluster import Cluster
from fonds.pipelines.passages import Shelf, shelf_of
from fonds.settings import Settings

_CONVERSION = 1  # raise it when the same model would be converted differently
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


def _key(text: str) -> str:
    return digest(text[:MAX_CHARACTERS].encode())[:24]


def _embeddings(snapshot: Snapshot) -> dict[str, Embeddings]:
    stored = snapshot.release.indices.get("embeddings")
    if not stored or stored["encoder"] != snapshot.release.models["encoder"]:
        return {}
    table = pq.read_table(pa.BufferReader(snapshot.storage.read(stored["path"])))
    return dict(zip(table["key"].to_pylist(), matrix_of(table["vector"], np.float16), strict=True))


def _refresh_embeddings(draft: Draft, texts: set[str], cluster: Cluster) -> None:
    """Only texts that the last release lacked are encoded."""
    known, keyed, models = (
        _embeddings(draft),
        {_key(text): text[:MAX_CHARACTERS] for text in texts},
        draft.release.models,
    )
    missing = [keyed[key] for key in sorted(keyed) if key not in known]
    for batch, vectors in cluster.each(
        "Encoding texts", _encode, missing, 500, draft.storage.url, models["encoder"], models["tokenizer"]
    ):
        known |= zip(map(_key, batch), vectors, strict=True)
    table = pa.table({"key": sorted(keyed), "vector": [known[key].tobytes() for key in sorted(keyed)]})
    draft.release.indices["embeddings"] = {"path": _keep_table(draft.storage, table), "encoder": models["encoder"]}


def _keep_table(storage: Storage, table: pa.Table) -> str:
    pq.write_table(table, sink := io.BytesIO(), compression="zstd")
    return storage.keep("indices/boxes", sink.getvalue(), ".parquet")


def _build(views: list[str], snapshot: Snapshot, seconds: float) -> dict[str, dict[str, Any]]:
    built, vectors = {}, _embeddings(snapshot)
    for view in views:
        shelf = shelf_of(snapshot, staff=view == "staff")
        terms, vocabulary = numbered(shelf.texts + [title for _, title in shelf.titles])
        terms, asked = terms[: len(shelf.texts)], terms[len(shelf.texts) :]
        passages = Passages(
            shelf.folder, shelf.is_document, shelf.years, np.array([vectors[_key(text)] for text in shelf.texts])
        )
        holdings = Holdings.of(shelf.box, shelf.code, passages, terms, len(vocabulary))
        titles = [
            mix.Title(n, words, vectors[_key(title)].astype(np.float32))
            for (n, title), words in zip(shelf.titles, asked, strict=True)
        ]
        np.savez(sink := io.BytesIO(), allow_pickle=False, **holdings.to_arrays())
        built[f"boxes/{view}"] = {
            "arrays": snapshot.storage.keep("indices/boxes", sink.getvalue(), ".npz"),
            "vocabulary": snapshot.storage.keep("indices/boxes", json.dumps(list(vocabulary)).encode(), ".json"),
            **{name: _keep_table(snapshot.storage, table) for name, table in shelf.tables.items()},
            "encoder": snapshot.release.models["encoder"],
            "weights": mix.fit(holdings, terms, titles, seconds),
        }
    return built


def refresh_box_index(draft: Draft, settings: Settings, cluster: Cluster) -> None:
    """The public index is built from public rows alone. Staff get a second one if anything is withheld."""
    pin_encoder(draft, settings)
    withheld = any(draft.distinct(table, "visibility") - {"public"} for table in ("containers", "documents"))
    shelves: dict[str, Shelf] = {
        view: shelf_of(draft, staff=view == "staff") for view in ["public", "staff"][: 1 + withheld]
    }
    for view in ("public", "staff"):
        draft.release.indices.pop(f"boxes/{view}", None)
    if views := [view for view, shelf in shelves.items() if shelf.texts]:
        texts = {text for shelf in shelves.values() for text in (*shelf.texts, *(title for _, title in shelf.titles))}
        _refresh_embeddings(draft, texts, cluster)
        for _, built in cluster.each(
            "Fitting the ranking", _build, views, 1, draft.snapshot(), settings.training_seconds
        ):
            draft.release.indices |= built
