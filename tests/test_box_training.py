"""Edgeformer, the fitted mix and their evaluation, on an invented archive whose boxes each have a subject."""

import csv
import json
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import fonds
from fonds.lake.draft import Draft
from fonds.lake.storage import Storage
from fonds.models.boxes import ranking
from fonds.models.boxes.edgeformer.graph import HUBS, Edge, Graph
from fonds.models.boxes.edgeformer.training import Edgeformer
from fonds.models.boxes.encoder import Encoder
from fonds.pipelines.boxes import index as box_index
from fonds.settings import EdgeformerSettings, Settings
from tests.support import run

SUBJECTS = [
    "coffee beans roasting plantation espresso",
    "railway locomotive track station freight",
    "hospital nurse vaccine fever surgery",
    "school teacher pupils classroom textbook",
    "harbour ship cargo dock lighthouse",
    "election ballot candidate voters campaign",
]
KINDS = ("Report on", "Letter about", "Notes on", "Survey of")


def documents(count, seed=0):
    rng = np.random.default_rng(seed)
    for n in range(count):
        box = n % len(SUBJECTS)
        title = f"{rng.choice(KINDS)} {' and '.join(rng.choice(SUBJECTS[box].split(), 2, replace=False))}"
        yield {"box": box + 1, "folder": 1 + n % 4 // 2, "document": f"{seed}-{n}", "title": title, "date": 1960 + box}


def written(path, rows):
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(
            file, ["box", "folder", "folder_label", "document", "title", "date", "text", "restricted"]
        )
        writer.writeheader()
        writer.writerows(rows)
    return path


def graph_of(rows):
    kinds = {"box": "box", "year": "date"}
    return Graph.of(Edge(row["document"], kind, row[key], row["title"]) for row in rows for kind, key in kinds.items())


def success(edgeformer, rows):
    scores = edgeformer.categories(final=False).scores(edgeformer.embed([row["title"] for row in rows]))
    return np.mean([edgeformer.graph.boxes[n] == row["box"] for n, row in zip(scores.argmax(1), rows, strict=True)])


def test_no_node_that_training_sees_tells_the_answer():
    graph = graph_of(documents(60))
    assert set(graph.ends[graph.of_kind("box"), 1]) == {HUBS["box"]} and graph.spans["box"] == range(6)


def test_edgeformer_learns_from_the_text_and_not_from_the_box_node():
    """As the paper has it, but small. A network that saw the box's node would score at chance without it."""
    settings = {"preset": "paper", "backbone": Settings().encoder, "learning_rate": 3e-4, "epochs": 5, "years": 0.2}
    edgeformer = Edgeformer(graph_of(documents(90)), EdgeformerSettings(**settings))
    asked = list(documents(60, seed=1))
    assert success(edgeformer, asked) < 0.5
    edgeformer.train(600)
    assert success(edgeformer, asked) > 0.8

    titles = [row["title"] for row in asked[:5]]
    exact, small = edgeformer.embed(titles), Encoder(*edgeformer.exported()).encode(titles).astype(np.float32)
    assert min(np.corrcoef(*pair)[0, 1] for pair in zip(exact, small, strict=True)) > 0.9


def test_training_goes_on_from_its_checkpoint_and_stops_when_time_is_up():
    graph, saved = graph_of(documents(30)), []
    settings = EdgeformerSettings(epochs=3, least_epochs=3)
    assert Edgeformer(graph, settings).train(0).epochs == 0
    Edgeformer(graph, settings.model_copy(update={"epochs": 2})).train(600, save=saved.append)
    resumed = Edgeformer(graph, settings)
    assert resumed.train(600, saved[-1], saved.append).epochs == len(saved) == 3
    assert success(resumed, list(documents(30, seed=1))) > 0.8


@pytest.mark.usefixtures("warmed")
def test_models_are_kept_while_little_is_new_and_never_outlive_what_they_learned_from(tmp_path):
    def trained():
        return json.loads(Path(archive.url, "release.json").read_text())["indices"]["ranking"]

    # A backbone that is not gentle is always kept, so this goes through exporting it too.
    own = {"epochs": 1, "gentle": False, "folders": 0, "years": 0}
    archive, rows = fonds.open(tmp_path / "lake", edgeformer=own), list(documents(222))
    assert archive.ingest(written("first.csv", rows), collection="town").ok
    first = trained()
    assert first["edgeformer"]["files"] and first["weights"] != ranking.default_weights()
    assert not list(Path(archive.url).glob("checkpoints/**/*.*"))
    (hit,) = archive.boxes("trains and engines", limit=1).to_pylist()
    assert hit["box"] == "2" and hit["probability"] > 0.5

    archive.ingest(written("more.csv", [{"box": 7, "title": "Zeppelin mooring mast"}]), collection="town")
    assert trained() == first and archive.boxes("airship")["box"][0].as_py() == "7"

    archive.set_access("town", "restricted", box="7")  # which nothing has learned from
    assert trained() == first and not len(archive.documents("zeppelin"))
    archive.set_access("town", "internal", box="5", folder="1")
    assert "edgeformer" not in trained() and archive.boxes("trains and engines")["box"][0].as_py() == "2"
    caught_up = archive.ingest("more.csv").release
    assert trained()["edgeformer"]["files"] not in ([], first["edgeformer"]["files"])
    assert archive.ingest("more.csv").release == caught_up

    archive.ingest(written("first.csv", [row | {"restricted": "yes" * (row["box"] == 3)} for row in rows]))
    assert trained()["learned"] != first["learned"] and "edgeformer" not in trained()
    assert not len(archive.documents("hospital nurse vaccine"))


@pytest.mark.usefixtures("warmed")
def test_labels_alone_are_ranked_by_what_was_asked(tmp_path):
    words = " ".join(SUBJECTS[2:]).split()
    rows = [f"{year},Ledger of the {words[year % 20]},{year}" for year in range(1800, 2000)]
    rows += [f"2,{label}," for label in ("Tide tables", "Deeds", "Wills", "Sermons", "Recipes", "Coffee ration books")]
    rows += ["1,Railway accidents,1800-1999", "3,Coffee and tea,", "4,Ration stamps,"]
    Path("a.csv").write_text("\n".join(["box,folder_label,folder_date", *rows]))
    (archive := fonds.open(tmp_path / "lake")).ingest("a.csv")

    def first(query, **more):
        return archive.boxes(query, **more)["box"][0].as_py()

    assert first("coffee ration") == "2"  # one label of many
    assert first("locomotives", year=1920) == "1"  # over two centuries, the year does not outweigh the subject
    assert abs(int(first("ledger", year=1920)) - 1920) <= 1  # a word that most labels have is not against them


@pytest.mark.usefixtures("warmed")
def test_a_large_archive_scores_a_few_boxes_and_finds_the_same(tmp_path, monkeypatch):
    words = [word for subject in SUBJECTS for word in subject.split()]
    labels = [f"{one} {other}" for one in words for other in words[::2] if one < other]
    rows = [{"box": n, "folder": 1, "folder_label": label} for n, label in enumerate(labels, 1)]
    rows += [
        {"box": 9, "folder": 1, "title": "Coffee memo"},
        {"box": 99, "title": "Coffee", "date": 1850},
        {"box": 1, "title": "Coffee", "date": 1950},
    ]
    archive = fonds.open(tmp_path / "lake")
    archive.ingest([written("a.csv", rows)], collection="a")
    archive.ingest([written("b.csv", rows[::-1])], collection="b")
    queries = [(query, name) for query in ("espresso ballot", "doctors and boats") for name in (None, "b")]
    whole = [archive.boxes(query, limit=2, collection=name) for query, name in queries]
    for module in (ranking, box_index):
        monkeypatch.setattr(module, "WHOLE", 10)
    draft = Draft(Storage(archive.url))
    draft.release.indices |= box_index._build(["public"], draft)
    draft.publish()
    assert "nearest" in draft.release.indices["boxes/public"]
    for (query, name), exact in zip(queries, whole, strict=True):
        found = archive.boxes(query, limit=2, collection=name)
        assert found["label"][0] in exact["label"] and set(found["collection"].to_pylist()) <= set(name or "ab")
        assert 0.5 < found["probability"][0].as_py() / exact["probability"][0].as_py() < 2
    assert len(archive.boxes("qqq", limit=60)) == 60
    assert "Coffee memo" in archive.documents("coffee")["title"].to_pylist()
    assert "99" in archive.boxes("coffee", year=1850, limit=36)["box"].to_pylist()  # after the 34 labelled so


def test_eval_boxes_scores_titles_and_topics_and_writes_runs(tmp_path):
    inventory, options = (
        written("all.csv", (row | {"box": f"Box {row['box']}"} for row in documents(90))),
        ("--draws", "2", "--format", "json"),
    )
    result = run("eval", "boxes", inventory, "--sample", "even", "--sample", "uneven", "--graphs", "none", *options)
    assert result.returncode == 0, result.stderr
    scores = {(row["sample"], row["system"]): row for row in json.loads(result.stdout)}
    ours, theirs = scores["even", "fonds"], scores["even", "BM25"]
    assert ours["queries"] == 120 and ours["s@1"] >= theirs["s@1"] > 50 and theirs["p"] is None
    assert scores["uneven", "fonds"]["s@1"] < ours["s@1"]

    labels = [{"box": n, "folder": f"f{n}", "folder_label": subject} for n, subject in enumerate(SUBJECTS, 1)]
    Path("topics.csv").write_text("topic,title,description\nt1,Trains,Find records about engines.\nt2,Ballot,\n")
    Path("qrels.txt").write_text("t1 0 f2 1\nt2 0 f6 3\n")
    judged = "--topics", "topics.csv", "--qrels", "qrels.txt", "--runs", "runs"
    result = run("eval", "boxes", written("labels.csv", labels), *judged, *options)
    assert {row["system"]: row["ndcg@5"] for row in json.loads(result.stdout)}["fonds"] == 1, result.stderr
    assert Path("runs/fonds-1.txt").read_text().startswith("t1 Q0 f2 1 ")
    assert "--qrels" in run("eval", "boxes", inventory, "--topics", "topics.csv").stderr


@pytest.mark.usefixtures("warmed")
def test_rewritten_texts_are_kept_in_the_lake(tmp_path):
    told, page = [], "The harbour master reports that a cargo ship struck the dock in fog, and that nobody was hurt."
    archive = fonds.open(tmp_path / "lake", rewriter="google/flan-t5-small")
    archive.ingest(written("a.csv", [{"box": 1, "document": "a", "text": page}]), collection="town")
    archive.ingest(
        written("b.csv", [{"box": 2, "title": "School"}]), collection="town", progress=lambda *p: told.append(p[0])
    )
    (summary,) = pq.read_table(Path(archive.url, Draft(Storage(archive.url)).release.indices["summaries"]["path"]))[
        "value"
    ]
    assert summary.as_py() not in ("", page) and "Rewriting texts" not in told
    assert archive.boxes("shipping accident")["box"][0].as_py() == "1"


@pytest.mark.usefixtures("warmed")
def test_a_model_that_cannot_be_loaded_does_not_stop_an_ingest(tmp_path, caplog):
    (nowhere := tmp_path / "empty").mkdir()
    archive = fonds.open(tmp_path / "lake", edgeformer={"backbone": str(nowhere)}, rewriter=str(nowhere))
    rows = [*documents(204), {"box": 7, "title": "Resolution 1514", "date": 1960, "text": "Want ads"}]
    assert archive.ingest(written("all.csv", [*rows, {"box": 8, "title": "Resolution 1541"}]), collection="town").ok
    assert "Edgeformer was not trained" in caplog.text and "not rewritten" in caplog.text
    assert [archive.boxes(f"Resolution {number}")["box"][0].as_py() for number in (1514, 1541)] == ["7", "8"]
