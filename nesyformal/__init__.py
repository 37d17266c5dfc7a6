"""A model checker for neuro-symbolic AI. Each name loads its module on first use."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "Claim": "theory",
    "Counterexample": "results",
    "Encoding": "encodings.neurons",
    "Formula": "logic.formula",
    "InputError": "errors",
    "Network": "networks.network",
    "Neuron": "networks.neuron",
    "Program": "logic.program",
    "Propositional": "logic.propositional",
    "Result": "results",
    "Rule": "logic.rules",
    "SmoothNetwork": "networks.smooth",
    "Theory": "theory",
    "check": "runner.checking",
    "encode": "formats.network_file",
    "extract": "extraction.program",
    "limits": "runner.limits",
    "load_network": "formats.network_file",
    "load_theory": "formats.theory_file",
    "recheck": "runner.rechecking",
    "save_network": "formats.network_file",
    "save_onnx": "formats.export_onnx",
    "save_theory": "formats.theory_writer",
    "to_torch": "formats.export_torch",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nesyformal' has no attribute {name!r}")
    return getattr(import_module(f"nesyformal.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_HOMES])
