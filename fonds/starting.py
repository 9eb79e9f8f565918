"""Start a short-lived process quickly. Every layer may import this module."""

import gc
import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any


class _WithoutPandas(PathFinder):
    """fonds does not use pandas. Arrow, DuckDB and RapidFuzz would import it only to ask if a value is its own."""

    @classmethod
    def find_spec(cls, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return None if fullname == "pandas" else super().find_spec(fullname, path, target)


def lighten_imports() -> None:
    """Only for a process that is fonds's own. Most of its time goes to imports, and what they make is never garbage."""
    sys.meta_path[:] = [_WithoutPandas if finder is PathFinder else finder for finder in sys.meta_path]
    gc.set_threshold(100_000)
