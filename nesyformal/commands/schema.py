"""Print the JSON Schema of theory files, for completion and checking in an editor."""

import argparse
import json
from collections.abc import Iterable, Mapping
from inspect import signature
from typing import Any

from nesyformal import plugins
from nesyformal.catalogue import areas
from nesyformal.formats.files import write_atomically
from nesyformal.networks.network import MAX_STEPS
from nesyformal.theory import MAX_COUNTEREXAMPLES

Schema = dict[str, Any]

# The keys of each reader. Those of encoders and claims are read from their modules.
NETWORK_TYPES = {
    "finite": "neurons steps",
    "smooth": "neurons steps slope band ranges",
    "stochastic": "neurons file ties temperature base",
    "asynchronous": "neurons file ties temperature base",
    "feedforward": "file inputs outputs data threshold real_outputs values one_hot bounds epsilon atoms"
    " assume arithmetic",
    "deepproblog": "text program networks learned",
    "gnn": "labels layers output one_hot",
    "transformer": "embedding layers output positions position_table start read",
}
LOGICS = {
    "program": "semantics inputs",
    "fuzzy": "connectives implication sat_agg",
    "first-order": "domain functions relations",
    "real-first-order": "box functions",
    "dataset": "label ignore",
}
ENCODING_TYPES = {
    "neurons": "aggregation atoms threshold",
    "distributed": "aggregation addresses atoms codes",
    "table": "aggregation rows otherwise",
}

_NUMBER = {"type": ["number", "string"], "pattern": r"^[-+0-9.eE/\s]+$"}
_TEXT, _FLAG, _TABLE, _LIST = ({"type": name} for name in ("string", "boolean", "object", "array"))
_NAMES = _LIST | {"items": _TEXT}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", help="write it here instead")


def run(arguments: argparse.Namespace) -> int:
    text = json.dumps(theory_schema(), indent=1) + "\n"
    if arguments.output:
        write_atomically(arguments.output, text)
    else:
        print(text, end="")
    return 0


def theory_schema() -> Schema:
    sections = {"network": _network(), "knowledge": _knowledge(), "encoding": _encoding()}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "nesyformal theory file",
        **_closed(sections | {"claims": _LIST | {"minItems": 1, "items": _claim()}}),
        "required": ["claims"],
    }


def _said(description: str, schema: Schema) -> Schema:
    return {"description": description, **schema}


def _closed(properties: Schema) -> Schema:
    return _TABLE | {"properties": properties, "additionalProperties": False}


def _section(described: Schema, common: str, choices: Mapping[str, Mapping[str, Iterable[str]]]) -> Schema:
    """Every key is listed at the top, where editors look; the value of each choice then narrows them."""
    properties, rules = dict(described), []
    for choice, variants in choices.items():
        properties[choice] = properties[choice] | {"enum": sorted(variants)}
        for variant, keys in sorted(variants.items()):
            allowed = sorted({choice, *common.split(), *keys})
            properties |= {key: {} for key in allowed if key not in properties}
            chosen = {"properties": {choice: {"const": variant}}, "required": [choice]}
            rules.append({"if": chosen, "then": {"propertyNames": {"enum": allowed}}})
    return _closed(properties) | {"allOf": rules}


def _readers(package: str, keys: Mapping[str, str]) -> dict[str, list[str]]:
    return {name: keys.get(name, "").split() for name in plugins.names(f"formats.{package}")}


def _network() -> Schema:
    activations = ["step", "linear", "tanh", "sigmoid", "relu", "bernoulli", "logistic"]
    neuron = {
        "bias": _NUMBER,
        "weights": _said("From the named neurons into this one.", _TABLE | {"additionalProperties": _NUMBER}),
        "activation": _said("The default is step, with step(0) = 1.", {"enum": activations}),
        "hidden": _said("It stands for no atom.", _FLAG),
        "held": _said("It is an input, and keeps its initial value.", _FLAG),
        "values": _said("The values that it can take; by default 0 and 1.", _LIST | {"items": _NUMBER}),
        "formula": _said("Its next value, in place of weights.", _TEXT),
    }
    described = {
        "neurons": _TABLE | {"additionalProperties": _closed(neuron), "minProperties": 1},
        "file": _said("A .json, .bnet or .onnx file, relative to this one.", _TEXT),
        "encoder": _said("Makes the network from the knowledge base.", _TEXT),
        "type": _said("The family of networks; by default told from the neurons or the file.", _TEXT),
        "steps": _said("The computation time t_c.", {"type": "integer", "minimum": 1, "maximum": MAX_STEPS}),
        "hidden": _said("The variables of a .bnet file that stand for no atom.", _NAMES),
        "inputs": _said("The names of an ONNX model's inputs, in order.", _NAMES),
        "outputs": _said("The names of an ONNX model's outputs, in order.", _NAMES),
        "bounds": _said("[low, high] for each real input.", _TABLE),
        "band": _said("A real neuron is true from this value up.", _NUMBER),
    }
    encoders = {
        name: list(signature(plugins.load("encoders", name, "encoder").encode).parameters)[1:]
        for name in plugins.names("encoders")
    }
    section = _section(described, "", {"type": _readers("networks", NETWORK_TYPES), "encoder": encoders})
    return section | {"not": {"required": ["neurons", "file"]}}


def _knowledge() -> Schema:
    described = {
        "logic": _TEXT,
        "text": _said("The sentences, inline.", _TEXT),
        "file": _said("A file of sentences, relative to this one.", _TEXT),
        "semantics": _said("Which models a program has.", {"enum": ["supported", "stable", "least"]}),
        "inputs": _said("A program's open atoms, which T_P copies.", _NAMES),
    }
    section = _section(described, "text file", {"logic": _readers("logics", LOGICS)})
    return section | {"required": ["logic"], "oneOf": [{"required": ["text"]}, {"required": ["file"]}]}


def _encoding() -> Schema:
    described = {
        "type": _said("By default, a visible neuron stands for one atom.", _TEXT),
        "aggregation": _said("How M_N gathers the limit states.", {"enum": ["union", "intersection"]}),
        "atoms": _said('By default { neuron = "atom" }, which renames.', _TABLE),
        "threshold": _said("An atom is true from this value up.", _NUMBER),
    }
    return _section(described, "", {"type": _readers("encodings", ENCODING_TYPES)})


def _claim() -> Schema:
    most = {"type": "integer", "minimum": 1, "maximum": MAX_COUNTEREXAMPLES}
    described = {
        "kind": _TEXT,
        "name": _said("What results call it; by default its kind.", _TEXT),
        "expect": _said("The verdict that counts as success.", {"enum": ["proved", "refuted"]}),
        "counterexamples": _said("How many distinct ones to look for.", most),
        "formula": _TEXT,
        "at_least": _NUMBER,
    }
    kinds: dict[str, list[str]] = {}
    for area in areas().values():
        for name, kind in getattr(area, "KINDS", {}).items():
            kinds.setdefault(name, []).extend([*kind.required, *kind.optional])
    return _section(described, "name expect counterexamples", {"kind": kinds}) | {"required": ["kind"]}
