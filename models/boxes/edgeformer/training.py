"""Train Edgeformer-E to tell each edge's category. It needs torch and no Dask, and uses this process's GPU if any."""

import io
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy

from fonds.models import device
from fonds.models.boxes.categories import Categories
from fonds.models.boxes.conversion import exported
from fonds.models.boxes.edgeformer.graph import HUBS, UNKNOWN, Graph
from fonds.models.boxes.edgeformer.network import Asked, Network, load_backbone
from fonds.models.types import Floats, Places
from fonds.settings import EdgeformerSettings

_TOKENS, _BATCH = 64, 25
_VALIDATION, _MOST_VALIDATION = 0.1, 300  # of the documents
_EPOCH = 1500  # edges of a kind, at most, before the network is validated again
_SOLVED_FROM = 2000  # edges that the first categories are solved from
_DROPPED_WORDS, _UNKNOWN_DOCUMENTS = 0.1, 0.5


@dataclass
class Progress:
    """All that a checkpoint keeps besides the weights."""

    epochs: int = 0
    best_epoch: int = 0
    best: float = -np.inf
    start: list[float] = field(default_factory=list)  # each validation edge's log likelihood before training
    helped: bool = False  # the best epoch is better than the start, beyond chance


def _macro_f1(guessed: NDArray[np.int64], right: NDArray[np.int64]) -> float:
    size = max(guessed.max(), right.max()) + 1
    either = np.bincount(guessed, minlength=size) + np.bincount(right, minlength=size)
    return float((2 * np.bincount(right, guessed == right, size)[either > 0] / either[either > 0]).mean())


class Edgeformer:
    def __init__(self, graph: Graph, settings: EdgeformerSettings, seed: int = 0) -> None:
        torch.manual_seed(seed)
        self.graph = graph
        self.settings = settings
        self.seed = seed
        self.progress = Progress()
        backbone, self.tokenizer = load_backbone(settings.backbone)
        nodes = int(graph.ends.max()) + 1 + len(HUBS)
        categories = int(graph.categories.max()) + 1
        self.network = Network(backbone, nodes, categories, gentle=settings.gentle).to(device.chosen() or "cpu")
        self.network.embeddings.requires_grad_(not settings.gentle)
        documents = np.random.default_rng(seed).permutation(np.unique(graph.ends[~graph.is_label, 0]))
        held = np.isin(
            graph.ends[:, 0], documents[: min(_MOST_VALIDATION, max(1, round(_VALIDATION * len(documents))))]
        )
        self._validation = np.flatnonzero(held & graph.of_kind("box"))
        self._learned = ~held
        self._best = self._weights()

    def _tokens(self, texts: Sequence[str]) -> list[list[int]]:
        return list(
            self.tokenizer([text[: 12 * _TOKENS] for text in texts], truncation=True, max_length=_TOKENS)["input_ids"]
        )

    def _forward(self, tokens: Sequence[list[int]], ends: NDArray[np.int64]) -> Tensor:
        longest, where = max(map(len, tokens)), self.network.nodes.device
        padded = [own + [self.tokenizer.pad_token_id] * (longest - len(own)) for own in tokens]
        present = torch.arange(longest) < torch.tensor([*map(len, tokens)])[:, None]
        return self.network(
            torch.tensor(padded, device=where), present.float().to(where), torch.tensor(ends, device=where)
        )

    @torch.no_grad()
    def embed(self, texts: Sequence[str]) -> Floats:
        """As queries, of which no node is known."""
        tokens = self._tokens(texts)
        found = np.empty((len(texts), self.network.categories.shape[1]), np.float32)
        self.network.eval()
        for some in np.array_split(np.argsort([*map(len, tokens)]), -(-len(texts) // 32)):
            found[some] = self._forward(
                [tokens[n] for n in some], np.tile([UNKNOWN, HUBS["box"]], (len(some), 1))
            ).cpu()
        return found

    def _solved(self, edges: Places) -> Categories:
        graph = self.graph
        embedded = self.embed([graph.texts[n] for n in edges])
        return Categories.solved(embedded, graph.categories[edges], graph.is_label[edges], len(graph.boxes))

    def categories(self, *, final: bool = True) -> Categories:
        """Those of the boxes. A gentle network's are at last solved afresh, from the validation edges too."""
        if final and self.settings.gentle:
            return self._solved(np.flatnonzero(self.graph.of_kind("box")))
        vectors, biases = (
            part[: len(self.graph.boxes)].detach().cpu().numpy()
            for part in (self.network.categories, self.network.biases)
        )
        return Categories(vectors, biases)

    def _validated(self) -> tuple[float, list[float]]:
        """What early stopping goes by, and each validation edge's log likelihood."""
        scores = self.categories(final=False).scores(self.embed([self.graph.texts[n] for n in self._validation]))
        right = self.graph.categories[self._validation]
        likelihoods = -cross_entropy(torch.from_numpy(scores), torch.from_numpy(right), reduction="none").numpy()
        # F1 on a few edges of many boxes stays at 0 for epochs, which is why the paper's training stopped so soon.
        return float(likelihoods.mean()) if self.settings.gentle else _macro_f1(
            scores.argmax(1), right
        ), likelihoods.tolist()

    def _drawn(self, rng: np.random.Generator) -> Places:
        """An epoch's edges. A kind's weight is the share of its edges that each epoch draws."""
        graph, settings, drawn = self.graph, self.settings, []
        shares = [(graph.of_kind("box") & ~graph.is_label, 1.0), (graph.is_label, settings.labels)]
        shares += [(graph.of_kind("folder"), settings.folders), (graph.of_kind("year"), settings.years)]
        for theirs, share in [*shares, (graph.of_kind("entity"), settings.entities)]:
            edges = rng.permutation(np.flatnonzero(theirs & self._learned))[: _EPOCH if settings.gentle else None]
            drawn.append(edges[: round(share * len(edges))])
        return np.concatenate(drawn)

    def _loss(self, edges: Places, tokens: list[list[int]], rng: np.random.Generator) -> Tensor:
        graph, gentle, ends = self.graph, self.settings.gentle, self.graph.ends[edges]
        if gentle:  # a query's document is not known, and says it in other words
            has_text = ends[:, 1] <= HUBS["folder"]
            ends[has_text & (rng.random(len(edges)) < _UNKNOWN_DOCUMENTS), 0] = UNKNOWN
            tokens = [[own[0], *(t for t in own[1:-1] if rng.random() > _DROPPED_WORDS), own[-1]] for own in tokens]
        embedded, losses = self._forward(tokens, ends), []
        right = torch.tensor(graph.categories[edges], device=embedded.device)
        for kind, span in graph.spans.items():  # a box competes with boxes alone, so that every rank means something
            if (theirs := ends[:, 1] == HUBS[kind]).any():
                rivals = slice(span.start, span.stop) if gentle else slice(0, None)
                scores = embedded[theirs] @ self.network.categories[rivals].T + self.network.biases[rivals]
                losses.append(
                    cross_entropy(scores, right[theirs] - rivals.start, reduction="sum", label_smoothing=0.1 * gentle)
                )
        return torch.stack(losses).sum() / _BATCH

    def _epoch(self, optimiser: torch.optim.Optimizer, deadline: float) -> None:
        rng = np.random.default_rng([self.seed, self.progress.epochs])
        edges = rng.permutation(self._drawn(rng))
        tokens = self._tokens([self.graph.texts[n] for n in edges])
        order = np.argsort([len(own) + 4 * rng.random() for own in tokens])  # like lengths need little padding
        self.network.train()
        for start in rng.permutation(np.arange(0, len(edges), _BATCH)):
            optimiser.zero_grad()
            self._loss(edges[some := order[start : start + _BATCH]], [tokens[n] for n in some], rng).backward()
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
            optimiser.step()
            if time.monotonic() > deadline:
                return

    def _optimiser(self) -> torch.optim.Optimizer:
        backbone = {p for part in (self.network.embeddings, self.network.layers) for p in part.parameters()}
        trained = [p for p in self.network.parameters() if p.requires_grad]
        rate = self.settings.learning_rate
        fresh: dict[str, Any] = {
            "params": [p for p in trained if p not in backbone],
            "lr": max(rate, 3e-3 * self.settings.gentle),
        }
        return torch.optim.AdamW([{"params": [p for p in trained if p in backbone]}, fresh], rate, fused=True)

    def _weights(self) -> dict[str, Tensor]:
        return {name: p.detach().to("cpu", copy=True) for name, p in self.network.named_parameters() if p.requires_grad}

    def _begin(self) -> None:
        if self.settings.gentle:
            edges = np.random.default_rng(self.seed).permutation(
                np.flatnonzero(self.graph.of_kind("box") & self._learned)
            )
            solved = self._solved(edges[np.argsort(self.graph.is_label[edges], kind="stable")][:_SOLVED_FROM])
            self.network.categories.data[: len(solved.vectors)] = torch.from_numpy(solved.vectors)
            self.network.biases.data[: len(solved.vectors)] = torch.from_numpy(solved.biases)
        self.progress.start = self._validated()[1]

    def _is_done(self) -> bool:
        done, settings = self.progress, self.settings
        stalled = done.epochs >= settings.least_epochs and done.epochs - done.best_epoch >= settings.patience
        return stalled or done.epochs >= settings.epochs

    def train(
        self, seconds: float, checkpoint: bytes | None = None, save: Callable[[bytes], None] | None = None
    ) -> Progress:
        """Leaves the network at its best epoch. `save` is given a checkpoint after each epoch."""
        deadline = time.monotonic() + seconds
        optimiser = self._optimiser()
        if checkpoint:
            saved = torch.load(io.BytesIO(checkpoint), weights_only=True)
            self.progress, self._best = Progress(**saved["progress"]), saved["best"]
            self.network.load_state_dict(self._best, strict=False)
        else:
            self._begin()
        while not self._is_done() and time.monotonic() < deadline:
            self._epoch(optimiser, deadline)
            done, (score, likelihoods) = self.progress, self._validated()
            done.epochs += 1
            if score > done.best:
                gains = np.subtract(likelihoods, done.start)
                done.best, done.best_epoch, self._best = score, done.epochs, self._weights()
                done.helped = bool(gains.mean() > 2 * gains.std() / np.sqrt(len(gains)))
            if save:
                torch.save({"progress": vars(done), "best": self._best}, sink := io.BytesIO())
                save(sink.getvalue())
        self.network.load_state_dict(self._best, strict=False)
        return self.progress

    def exported(self) -> tuple[bytes, bytes]:
        return exported(Asked(self.network), self.tokenizer)
