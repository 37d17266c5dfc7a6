"""Knowledge compilation: formulas become flat circuits, on which counting takes linear time."""

from typing import Any

__all__ = ["Cardinality", "Compiled", "compile_dimacs", "compile_knowledge", "load_sdd"]


def __getattr__(name: str) -> Any:
    """Late, so that a certificate checker can use flat circuits without loading the compiler."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.knowledge"), name)
