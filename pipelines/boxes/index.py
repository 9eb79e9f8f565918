"""Build the index that ranks boxes and folders, and train its models when they have gone stale."""

import json
import logging
from typing import Any

import numpy as np
import pyarrow as pa

from fonds.lake.draft import Draft
from fonds.lake.parts import keep_table, load_table
from fonds.lake.snapshot import Snapshot
from fonds.models import arrays
from fonds.models.boxes.ranking import WHOLE, default_weights
from fonds.pipelines.boxes import training
from fonds.pipelines.boxes.encoding import (
    BOX_INDICES,
    pin_encoder,
    refresh_summaries,
    refresh_vectors,
    summaries_in,
    text_key,
    vectors_in,
)
from fonds.pipelines.boxes.model import Worded, texts_of
from fonds.pipelines.boxes.passages import Shelf, shelf_of
from fonds.pipelines.execution.cluster import Cluster
from fonds.settings import IndexSettings, Settings

log = logging.getLogger(__name__)
_VERSION = 3  # raise it when the signals change
POSTPONED = "postponed"  # marks a ranking whose Edgeformer is left for the next ingest or pass to train
_NEW = 0.1  # the share of new passages at which the models are trained again


def training_recipe(settings: Settings) -> dict[str, Any]:
    return settings.model_dump(include={"encoder", "rewriter", "edgeformer", "training_seconds"}) | {
        "version": _VERSION
    }


def _build_one(shelf: Shelf, snapshot: Snapshot) -> dict[str, Any]:
    storage, indices = snapshot.storage, snapshot.release.indices
    worded = Worded(
        shelf, vectors_in(snapshot, "embeddings"), vectors_in(snapshot, "edges") if "edges" in indices else None
    )
    holdings = worded.holdings()
    fame = json.loads(storage.read(indices["ranking"]["fame"]))
    saved = holdings.to_arrays() | {
        "fame": np.array([fame.get(str(box["box_id"]), 0) for box in shelf.boxes], np.float32)
    }
    saved |= {"vocabulary": pa.array(worded.vocabulary, pa.string())}
    saved |= {f"shown.{name}": table.to_struct_array().combine_chunks() for name, table in shelf.tables.items()}
    built = {"path": storage.keep(BOX_INDICES, arrays.to_bytes(saved), ".arrow")}
    if len(vectors := holdings.meanings.passages) > WHOLE:
        from fonds.models.indices.faiss_index import FaissIndex

        centres = FaissIndex.train(vectors[:: 1 + len(vectors) // 20_000], len(vectors) // 4, IndexSettings())
        built["nearest"] = storage.keep(
            BOX_INDICES, FaissIndex.build(vectors, centres, IndexSettings()).to_bytes(), ".index"
        )
    return built


def _build(views: list[str], snapshot: Snapshot) -> dict[str, dict[str, Any]]:
    shelves = ((view, shelf_of(snapshot, summaries_in(snapshot), staff=view == "staff")) for view in views)
    return {f"boxes/{view}": _build_one(shelf, snapshot) for view, shelf in shelves}


def _was_in_vain(edgeformer: dict[str, Any] | None, passages: int) -> bool:
    """Whether training on about as many left no network. Then there is nothing to unlearn, and no hope in more."""
    return bool(edgeformer and not edgeformer["files"] and passages <= (1 + _NEW) * edgeformer.get("passages", 0))


def _refresh_models(draft: Draft, shelf: Shelf, settings: Settings, cluster: Cluster, *, urgent: bool) -> None:
    """They are kept while little is new, or new ones are worse. They never outlive what they learned from."""
    storage, old = draft.storage, draft.release.indices.get("ranking", {})
    lessons = {text_key(f"{p.source['container_id']} {p.years} {p.source.get('code')} {p.text}") for p in shelf.listed}
    current: dict[str, Any] = {}
    trained: dict[str, Any] = {"weights": default_weights(), "fame": {}}
    if old.get("recipe") == training_recipe(settings):
        learned = set(load_table(storage, old["learned"])["key"].to_pylist())
        is_much_the_same = len(lessons ^ learned) <= _NEW * len(learned)
        if learned <= lessons and is_much_the_same and (urgent or old.keys().isdisjoint({"owed", POSTPONED})):
            return
        current = old if learned <= lessons else {}
        if is_much_the_same and _was_in_vain(old.get("edgeformer"), len(lessons)):
            trained["edgeformer"] = old["edgeformer"]
    steps = ["mix"] if shelf.titles else []
    if training.is_trainable(shelf, settings) and "edgeformer" not in trained:
        if urgent:
            trained[POSTPONED] = True
            if "edgeformer" in current:
                trained["edgeformer"] = current["edgeformer"]
        else:
            steps.insert(0, "edgeformer")
    for _, result in cluster.each(
        "Training the ranking", training.train, steps, 1, draft.snapshot(), settings, current, gpu=True
    ):
        trained |= result
    if "owed" in trained:
        log.warning("%s. It is tried again when an inventory next changes.", trained["owed"])
    draft.release.indices["ranking"] = trained | {
        "fame": storage.keep(BOX_INDICES, json.dumps(trained["fame"]).encode(), ".json"),
        "learned": keep_table(storage, BOX_INDICES, pa.table({"key": pa.array(sorted(lessons), pa.string())})),
        "recipe": training_recipe(settings),
    }


def refresh_box_index(draft: Draft, settings: Settings, cluster: Cluster, *, urgent: bool) -> None:
    """The public index and every model come from what the public sees. Staff get a second index if need be."""
    pin_encoder(draft, settings)
    refresh_summaries(draft, settings.rewriter, cluster)
    indices = draft.release.indices
    models = draft.release.models
    summaries = summaries_in(draft)
    withheld = any(draft.distinct(table, "visibility") - {"public"} for table in ("containers", "documents"))
    shelves = {view: shelf_of(draft, summaries, staff=view == "staff") for view in ("public", "staff")[: 1 + withheld]}
    for view in ("public", "staff"):
        indices.pop(f"boxes/{view}", None)
    texts = set().union(*map(texts_of, shelves.values()))
    refresh_vectors(draft, "embeddings", (models["encoder"], models["tokenizer"]), texts, cluster)
    _refresh_models(draft, shelves["public"], settings, cluster, urgent=urgent)
    if files := indices["ranking"].get("edgeformer", {}).get("files"):
        refresh_vectors(draft, "edges", files, {p.gist for shelf in shelves.values() for p in shelf.listed}, cluster)
    else:
        indices.pop("edges", None)
    views = [view for view, shelf in shelves.items() if shelf.listed]
    for _, built in cluster.each("Indexing boxes", _build, views, 1, draft.snapshot()):
        indices |= built
