"""Write a theory file to start from: an example, or one for your network and rules."""

import argparse
import os
import re
import shlex
from collections.abc import Sequence
from typing import Any

from nesyformal import plugins
from nesyformal.catalogue import validate
from nesyformal.errors import InputError
from nesyformal.exact import exact
from nesyformal.formats.files import read_source, write_atomically
from nesyformal.formats.network_file import load_network, read_network
from nesyformal.formats.table import Table
from nesyformal.formats.theory_writer import as_toml
from nesyformal.logic.knowledge import Source
from nesyformal.report.wording import listed, printable
from nesyformal.theory import Claim, Theory

_EXAMPLE = """\
# An alarm that should ring when there is smoke and nobody is cooking.

[network.neurons]
smoke = { held = true }        # a held neuron is an input
cooking = { held = true }
alarm = { bias = -0.5, weights = { smoke = 1, cooking = -1 } }   # 1 when the sum is at least 0

[knowledge]
logic = "program"
text = '''
alarm :- smoke, not cooking.
'''

# The states in which the network settles stand for exactly the models of the rules.
[[claims]]
kind = "semantic-encoding"

[[claims]]
kind = "entails"
name = "no alarm without smoke"
formula = "alarm -> smoke"
"""

_MEANINGS = {
    "converges": "From every state, the network reaches a fixed point.",
    "neural-model": "Whatever the network settles on satisfies the rules.",
    "semantic-encoding": "What the network settles on stands for exactly the models of the rules.",
    "one-step": "From every state, the network computes the rules' immediate consequences.",
    "classifier": "The network accepts exactly what the formula does, up to a size.",
    "fidelity": "The network satisfies the rules to at least this degree.",
}
_SYNTAX = {
    "program": r":-|\.\s*$",
    "fuzzy": r"^\s*\[",
    "penalty": r"^\s*([\d./]+|inf)\s*:",
    "first-order": r"\b(forall|exists|majority)\b.*:|[∀∃]",
}
_LOGIC_BY_SUFFIX = {".cnf": "propositional", ".dimacs": "propositional", ".csv": "dataset"}
_LOGIC_BY_FAMILY = {"graphs": "foc2", "strings": "majority"}
_SIZE_BY_FAMILY = {"graphs": {"max_nodes": 5}, "strings": {"max_length": 16}}
_ENCODERS = {"program": "core", "penalty": "hopfield", "propositional": "hopfield"}
_ENCODERS |= dict.fromkeys(["foc2", "graded-modal"], "gnn")
_CHECKPOINTS = (".pt", ".pth", ".ckpt", ".pkl", ".h5", ".keras", ".safetensors", ".joblib")
_REAL_INPUTS = "Inputs are 0 or 1. For a real one, add bounds = { name = [low, high] } under [network]."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="a .json, .bnet or .onnx network, rules, or both"
    )
    parser.add_argument(
        "-o", "--output", metavar="THEORY.toml", help="the file to write (default theory.toml)"
    )
    parser.add_argument("--logic", help="of the rules (default: told from their syntax)")
    parser.add_argument("--domain", nargs="+", metavar="NAME", help="the objects of first-order rules")
    parser.add_argument(
        "--encoder", metavar="METHOD", help="what makes a network of the rules, if none is given"
    )
    parser.add_argument("--inputs", nargs="+", metavar="NAME", help="an ONNX model's inputs, in order")
    parser.add_argument("--outputs", nargs="+", metavar="NAME", help="an ONNX model's outputs, in order")
    parser.add_argument("--threshold", metavar="NUMBER", help="from which an ONNX model's output is true")


def run(arguments: argparse.Namespace) -> int:
    files = _by_role(arguments.files)
    if arguments.output and "theory" in files:
        raise InputError("two theory files are named", "keep one")
    target = arguments.output or files.pop("theory", "theory.toml")
    target = os.path.join(target, "theory.toml") if os.path.isdir(target) or target.endswith("/") else target
    if os.path.lexists(target):
        raise InputError("the file already exists", "name another with -o", target)
    if not target.lower().endswith(".toml"):
        raise InputError("a theory file's name ends in .toml", "rename it", target)
    _refuse_idle_options(arguments, files)
    text, notes = _theory_text(arguments, files, os.path.dirname(target)) if files else (_EXAMPLE, ())
    write_atomically(target, text)
    print(f"wrote {printable(target)}", *(f"note: {printable(note)}" for note in notes), sep="\n")
    print(f"next: nesyformal check {printable(shlex.quote(target))}")
    return 0


def _by_role(paths: list[str]) -> dict[str, str]:
    files: dict[str, str] = {}
    for path in paths:
        role = "network" if path.lower().endswith((".json", ".bnet", ".onnx")) else "rules"
        role = "theory" if path.lower().endswith(".toml") or os.path.isdir(path) else role
        if role != "theory" and not os.path.isfile(path):
            raise InputError(
                "there is no such file", "give a network or rules, and name the new file with -o", path
            )
        if path.lower().endswith(_CHECKPOINTS):
            raise InputError(
                "a saved model is not read, as loading one can run code", "export it to ONNX", path
            )
        if role in files:
            raise InputError(f"both {files[role]!r} and {path!r} would be the {role}", "give one of them")
        files[role] = path
    return files


def _refuse_idle_options(arguments: argparse.Namespace, files: dict[str, str]) -> None:
    is_onnx = files.get("network", "").lower().endswith(".onnx")
    needs = dict.fromkeys(("inputs", "outputs", "threshold"), (is_onnx, "an .onnx model"))
    needs |= {
        "logic": ("rules" in files, "rules"),
        "domain": ("rules" in files, "rules"),
        "encoder": (files.keys() == {"rules"}, "rules without a network"),
    }
    for option, (met, what) in needs.items():
        if getattr(arguments, option) is not None and not met:
            raise InputError(f"--{option} is only for {what}", "leave it out")


def _theory_text(
    arguments: argparse.Namespace, files: dict[str, str], folder: str
) -> tuple[str, Sequence[str]]:
    """The files are read as `check` will read them, since the claims depend on what they hold."""
    logic = arguments.logic or (_logic_of(files, bool(arguments.domain)) if "rules" in files else None)
    tables = {"network": _network_table(arguments, files, logic)}
    knowledge = None
    try:
        if logic:
            options = {"domain": _names(arguments.domain, "", 0)} if arguments.domain else {}
            tables["knowledge"] = {"logic": logic, "file": files["rules"], **options}
            source = read_source(files["rules"])
            knowledge = plugins.load("formats.logics", logic, "logic").read(source, Table(options, source))
        theory = Theory(read_network(Table(tables["network"], Source("")), knowledge), knowledge)
        _refuse_unmatched_atoms(theory, tables["network"])
        claims = _claims(theory, "encoder" in tables["network"])
    except InputError as error:
        error.line = error.line if error.file else None
        raise
    for table in tables.values():
        if "file" in table:
            path = os.path.relpath(os.path.realpath(table["file"]), os.path.realpath(folder))
            table["file"] = path.replace(os.sep, "/")
    return as_toml(tables, _REAL_INPUTS * ("inputs" in tables["network"])) + claims, theory.reading.notes


def _network_table(arguments: argparse.Namespace, files: dict[str, str], logic: str | None) -> dict[str, Any]:
    network: dict[str, Any] = {"file": files.get("network")}
    if "network" not in files:
        network["encoder"] = arguments.encoder or _ENCODERS.get(logic or "")
        if network["encoder"] is None:
            remedy = f"give a network too, or an --encoder: {', '.join(plugins.names('encoders'))}"
            raise InputError(f"{logic} rules have no default encoder", remedy, files["rules"])
    elif files["network"].lower().endswith(".onnx"):
        from nesyformal.formats.onnx_import import read_onnx

        graph = read_onnx(files["network"])
        network["inputs"] = _names(arguments.inputs, "x", graph.input_size)
        network["outputs"] = _names(arguments.outputs, "y", graph.output_size)
        network["threshold"] = arguments.threshold and exact(arguments.threshold)
    return {key: value for key, value in network.items() if value is not None}


def _logic_of(files: dict[str, str], has_domain: bool) -> str:
    path = files["rules"]
    if logic := _LOGIC_BY_SUFFIX.get(os.path.splitext(path)[1].lower()):
        return logic
    if has_domain:
        return "first-order"
    text = re.sub(r"[%#].*", "", read_source(path).text)
    logic = next((name for name, mark in _SYNTAX.items() if re.search(mark, text, re.M)), "propositional")
    if logic != "first-order":
        return logic
    network = load_network(files["network"]) if files.get("network", "").lower().endswith(".json") else None
    if logic := _LOGIC_BY_FAMILY.get(getattr(network, "family", "")):
        return logic
    raise InputError("the rules have quantifiers", "give their --domain, or --logic foc2 for graphs", path)


def _names(given: list[str] | None, stem: str, count: int) -> list[str]:
    """Commas may separate them, except inside an atom such as edge(a,b)."""
    if given:
        return [name.strip() for word in given for name in re.split(r",(?![^(]*\))", word) if name.strip()]
    return [stem if count == 1 else f"{stem}[{count}]"]


def _refuse_unmatched_atoms(theory: Theory, network: dict[str, Any]) -> None:
    """An ONNX file does not name its columns, and a guess at their order would check another claim."""
    knowledge = theory.stated_knowledge
    if "inputs" in network and knowledge and theory.network and knowledge.logic != "dataset":
        atoms = knowledge.mentioned_atoms()
        if missing := [atom for atom in atoms if atom not in theory.network.visible]:
            names = f"its inputs are {', '.join(network['inputs'])} and its outputs {', '.join(network['outputs'])}"
            cause = f"the model has no column for {listed(missing, len(missing))}: {names}"
            raise InputError(cause, "name its columns in order, with --inputs and --outputs")


def _claims(theory: Theory, encoded: bool) -> str:
    """The likeliest claims, and in comments the others that can be made of this network and logic."""
    possible, refusals = {}, []
    for kind in _MEANINGS:
        options: dict[str, Any] = {"at_least": 1} if kind == "fidelity" else {}
        options |= _SIZE_BY_FAMILY.get(getattr(theory.network, "family", ""), {})
        theory.claims = [Claim(kind, **options)]
        try:
            validate(theory)
            possible[kind] = as_toml({"claims": [{"kind": kind, **options}]})
        except InputError as error:
            refusals.append(error)
    if not possible and theory.stated_knowledge is None:
        raise InputError("nothing can be claimed of this network alone", "also give a file with its formula")
    if not possible:
        raise refusals[0]
    is_program = theory.stated_knowledge is not None and theory.stated_knowledge.logic == "program"
    wanted = (
        ["one-step"] * encoded
        + ["semantic-encoding"] * is_program
        + ["classifier", "neural-model", "fidelity", "converges"]
    )
    chosen = next(kind for kind in (*wanted, *possible) if kind in possible)
    text = f"\n# {_MEANINGS[chosen]}\n{possible.pop(chosen)}"
    for kind, claim in possible.items():
        text += f"\n# {_MEANINGS[kind]}\n" + re.sub(r"(?m)^(?=.)", "# ", claim)
    return text
