"""On a worker: fit the mix, and train Edgeformer, on the public shelf."""

from collections.abc import Iterator
from typing import Any

from fonds.errors import FondsError
from fonds.lake.draft import CHECKPOINTS
from fonds.lake.snapshot import Snapshot
from fonds.lake.storage import digest
from fonds.models.boxes.edgeformer.graph import Edge, Graph
from fonds.models.boxes.holdings import LABEL, TITLE
from fonds.pipelines.boxes.encoding import summaries_in, vectors_in
from fonds.pipelines.boxes.model import Worded
from fonds.pipelines.boxes.passages import Shelf, shelf_of
from fonds.settings import Settings

Trained = dict[str, Any]  # as a release pins it
_LEAST_DOCUMENTS = 200  # that Edgeformer is trained on: with fewer, nothing could show that training had helped
TRAINING_SHARE = 0.6  # of the time allowed. The rest goes to loading Edgeformer, and to encoding with it.


def is_trainable(shelf: Shelf, settings: Settings) -> bool:
    enough = (shelf.passages.kind == TITLE).sum() >= _LEAST_DOCUMENTS and len(shelf.boxes) > 1
    return bool(enough and settings.edgeformer.epochs and settings.training_seconds)


def is_kept(helped: bool, settings: Settings) -> bool:
    """By default Edgeformer starts as the plain encoder, and stays that unless training has made it better."""
    return helped or settings.edgeformer.backbone != settings.encoder or not settings.edgeformer.gentle


def graph_edges(shelf: Shelf) -> Iterator[Edge]:
    """The `edges` of the shelf's documents, with a title and a page apart; and each label's edge to its box."""
    for passage in shelf.listed:
        source, document = passage.source, passage.source.get("document_id")
        yield Edge(document, "box", source["box_id"], passage.gist)
        if passage.kind != LABEL and source["container_id"] != source["box_id"]:
            yield Edge(document, "folder", source["container_id"], passage.gist)
        if passage.kind == TITLE:
            yield from (Edge(document, "year", year) for year in passage.written)
            yield from (Edge(document, "entity", name) for name in passage.people)


def _fit_mix(shelf: Shelf, snapshot: Snapshot, settings: Settings, current: Trained) -> Trained:
    mix = Worded(shelf, vectors_in(snapshot, "embeddings")).fit(settings.training_seconds, current.get("weights"))
    return {
        "weights": mix.weights,
        "fame": {str(box["box_id"]): round(f, 3) for box, f in zip(shelf.boxes, mix.fame.tolist(), strict=True)},
    }


def _train_edgeformer(shelf: Shelf, snapshot: Snapshot, settings: Settings, current: Trained) -> Trained:
    from fonds.models.boxes.edgeformer.training import Edgeformer

    storage, graph = snapshot.storage, Graph.of(graph_edges(shelf))
    checkpoint = (
        f"{CHECKPOINTS}/{digest(repr((graph.texts, graph.categories.tolist(), settings.edgeformer)).encode())[:32]}.pt"
    )
    try:
        edgeformer = Edgeformer(graph, settings.edgeformer)
    except FondsError as error:  # the rest of the run, which may be withholding something, must go on
        return {"owed": f"Edgeformer was not trained: {error}"}
    saved = storage.read(checkpoint) if storage.exists(checkpoint) else None
    progress = edgeformer.train(
        TRAINING_SHARE * settings.training_seconds, saved, lambda data: storage.write(checkpoint, data)
    )
    if not progress.helped and current.get("edgeformer", {}).get("helped"):  # that one beat the same start
        return {"edgeformer": current["edgeformer"]}
    files = zip(edgeformer.exported(), (".onnx", ".json"), strict=True) if is_kept(progress.helped, settings) else ()
    trained = {"epochs": progress.epochs, "best_epoch": progress.best_epoch, "helped": progress.helped}
    trained["passages"] = len(shelf.listed)
    return {"edgeformer": trained | {"files": [storage.keep("models", *file) for file in files]}}


def train(steps: list[str], snapshot: Snapshot, settings: Settings, current: Trained) -> Trained:
    """A shelf is laid out again here, because it is too large to send through the scheduler."""
    (step,) = steps
    shelf = shelf_of(snapshot, summaries_in(snapshot), staff=False)
    return (_fit_mix if step == "mix" else _train_edgeformer)(shelf, snapshot, settings, current)
