"""Edgeformer-E (Jin, Zhang, Meng and Han): a transformer that reads an edge's text beside the nodes at its ends."""

from typing import Any

import torch
import transformers
from torch import Tensor, nn

from fonds.errors import BadInputError
from fonds.models.boxes.edgeformer.graph import HUBS, UNKNOWN
from fonds.models.boxes.hub import pretrained

NODE_SIZE = 64


def load_backbone(name: str) -> tuple[nn.Module, transformers.PreTrainedTokenizerBase]:
    backbone, tokenizer = pretrained(transformers.AutoModel, name, "edgeformer.backbone", attn_implementation="eager")
    if backbone.config.model_type not in ("bert", "roberta", "xlm-roberta"):
        raise BadInputError(f"Edgeformer needs a BERT or RoBERTa backbone, and {name} is {backbone.config.model_type}.")
    return backbone, tokenizer


class Network(nn.Module):
    def __init__(self, backbone: Any, nodes: int, categories: int, *, gentle: bool) -> None:
        """A `gentle` network starts out as the sentence encoder that its backbone is, all but deaf to the nodes."""
        super().__init__()
        self.embeddings = backbone.embeddings
        self.layers = backbone.encoder.layer
        width = backbone.config.hidden_size
        self.mean_pooled, later = gentle, len(self.layers) - 1
        self.nodes = nn.Parameter(torch.randn(nodes, NODE_SIZE))
        self.projections = nn.Linear(NODE_SIZE, later * width)
        self.gates = nn.Parameter(torch.full((later,), -4.0 if gentle else 0.0), requires_grad=gentle)
        self.categories = nn.Parameter(0.02 * torch.randn(categories, width))
        self.biases = nn.Parameter(torch.zeros(categories))

    def forward(self, tokens: Tensor, present: Tensor, ends: Tensor) -> Tensor:
        """Each edge's embedding. `ends` is the two nodes of each, and `present` is 0 where `tokens` is padding."""
        hiding = (present[:, None, None] - 1) * 1e4
        states = self.layers[0](self.embeddings(input_ids=tokens), hiding)
        nodes = self.projections(self.nodes[ends])
        for layer, gate, virtual in zip(self.layers[1:], self.gates, nodes.chunk(len(self.gates), -1), strict=True):
            attended = torch.cat([gate + torch.zeros_like(hiding[..., :2]), hiding], -1)
            states = layer(torch.cat([virtual, states], 1), attended)[:, 2:]  # they are set in front afresh each time
        if not self.mean_pooled:
            return states[:, 0]
        return nn.functional.normalize((states * present[..., None]).sum(1), dim=1)


class Asked(nn.Module):
    """The network as a query meets it: a text between two nodes that are not known."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: Tensor) -> Tensor:
        return self.network(ids, torch.ones_like(ids).float(), torch.tensor([[UNKNOWN, HUBS["box"]]]))
