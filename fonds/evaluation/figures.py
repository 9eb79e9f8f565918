"""Draw what `fonds eval indices` measured."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from matplotlib.figure import Figure

from fonds.errors import BadInputError

_PANELS = {  # a title, what runs across, and what runs up
    "build_ms": ("Building", "cells", "ms"),
    "query_ms": ("One query", "cells", "ms"),
    "merge_ms": ("Merging", "parts", "ms"),
    "recall": ("Of the 10 nearest, found", "cells", "%"),
    "accuracy": ("Accuracy by choice of 50 references", "nearest cells", "% that say the same"),
}


def checked_picture(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf") or not path.parent.is_dir():
        raise BadInputError(f"{path} must be a .png, .svg or .pdf file in a folder that exists.")


def draw_indices(measures: pa.Table, path: Path) -> None:
    figure = Figure((13, 7.5), layout="constrained")
    *panels, key = figure.subplots(2, 3).flat
    for axes, (measure, (title, across, up)) in zip(panels, _PANELS.items(), strict=True):
        rows = measures.filter(pc.field("measure") == measure)
        for name in rows["index"].unique().to_pylist():
            line = rows.filter(pc.field("index") == name)
            style = {"color": "black", "linestyle": "--"} if name == "exact" else {"marker": "."}
            axes.errorbar(line["at"], line["value"], line["deviation"].to_numpy(), label=name, **style)
        axes.set(title=title, xlabel=across, ylabel=up, yscale="log" if up == "ms" else "linear")
        axes.grid(alpha=0.3)
    panels[-1].legend(loc=(0.6, 0.15))
    key.legend(*panels[0].get_legend_handles_labels(), loc="center", title="Indices", frameon=False)
    key.axis("off")
    try:
        figure.savefig(path)
    except OSError as error:
        raise BadInputError(f"{path} cannot be written: {error.strerror}") from error
