"""Build the index that ranks boxes and folders: count the passages' words, and fit the mix."""

import io
import json
from typing import Any

import numpy as np

from fonds.lake.draft import Draft
from fonds.lake.parts import keep_table
from fonds.lake.snapshot import Snapshot
from fonds.models.boxes import mix
from fonds.models.boxes.holdings import Holdings, Passages
from fonds.models.boxes.terms import numbered
from fonds.pipelines.cluster import Cluster
from fonds.pipelines.encoding import BOX_INDICES, embeddings, pin_encoder, refresh_embeddings, text_key
from fonds.pipelines.passages import Shelf, shelf_of
from fonds.settings import Settings


def _build_one(shelf: Shelf, snapshot: Snapshot, seconds: float) -> dict[str, Any]:
    storage, vectors = snapshot.storage, embeddings(snapshot)
    terms, vocabulary = numbered(shelf.texts + [title for _, title in shelf.titles])
    terms, asked = terms[: len(shelf.texts)], terms[len(shelf.texts) :]
    meanings = np.array([vectors[text_key(text)] for text in shelf.texts])
    passages = Passages(shelf.folder, shelf.is_document, shelf.years, meanings)
    holdings = Holdings.of(shelf.box, shelf.code, passages, terms, len(vocabulary))
    titles = [
        mix.Title(passage, words, vectors[text_key(title)].astype(np.float32))
        for (passage, title), words in zip(shelf.titles, asked, strict=True)
    ]
    np.savez(sink := io.BytesIO(), allow_pickle=False, **holdings.to_arrays())
    return {
        "arrays": storage.keep(BOX_INDICES, sink.getvalue(), ".npz"),
        "vocabulary": storage.keep(BOX_INDICES, json.dumps(list(vocabulary)).encode(), ".json"),
        **{name: keep_table(storage, BOX_INDICES, table) for name, table in shelf.tables.items()},
        "encoder": snapshot.release.models["encoder"],
        "weights": mix.fit(holdings, terms, titles, seconds),
    }


def _build(views: list[str], snapshot: Snapshot, seconds: float) -> dict[str, dict[str, Any]]:
    """A shelf is laid out again here, because it is too large to send through the scheduler."""
    return {f"boxes/{view}": _build_one(shelf_of(snapshot, staff=view == "staff"), snapshot, seconds) for view in views}


def refresh_box_index(draft: Draft, settings: Settings, cluster: Cluster) -> None:
    """The public index is built from public rows alone. Staff get a second one if anything is withheld."""
    pin_encoder(draft, settings)
    withheld = any(draft.distinct(table, "visibility") - {"public"} for table in ("containers", "documents"))
    views, texts = [], set()
    for view in ("public", "staff"):
        draft.release.indices.pop(f"boxes/{view}", None)
        if (view == "public" or withheld) and (shelf := shelf_of(draft, staff=view == "staff")).texts:
            views.append(view)
            texts |= {*shelf.texts, *(title for _, title in shelf.titles)}
    if views:
        refresh_embeddings(draft, texts, cluster)
    for _, built in cluster.each("Fitting the ranking", _build, views, 1, draft.snapshot(), settings.training_seconds):
        draft.release.indices |= built
