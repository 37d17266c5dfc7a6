"""All that needs torch. Each name is imported when it is first used."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

if find_spec("torch") is None:
    raise ModuleNotFoundError(
        "nesyformal.learning needs the `torch` extra; run: pip install torch", name="torch"
    )

_MODULES = {
    "Answer": "neural_program",
    "CircuitLayer": "circuit_layer",
    "LogicTensorNetwork": "ltn.network",
    "MostProbableValid": "semantic_loss",
    "NeuralProgram": "neural_program",
    "Prototypes": "prototypes",
    "SemanticLoss": "semantic_loss",
    "as_subject": "hook",
    "export_subject": "hook",
    "train_until_proved": "training",
}

__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
