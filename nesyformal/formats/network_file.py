"""Networks from a `[network]` table or a file of their own, and back to JSON."""

import json
import os
from inspect import signature
from typing import Any

from nesyformal import plugins
from nesyformal.errors import InputError
from nesyformal.formats.files import FilePath, read_source, write_atomically
from nesyformal.formats.table import Table, read_table
from nesyformal.logic.knowledge import Knowledge, Source
from nesyformal.networks.base import BaseNetwork

FORMAT_VERSION = 1
_TYPE_BY_ACTIVATION = dict.fromkeys(["tanh", "sigmoid", "relu"], "smooth")
_TYPE_BY_ACTIVATION |= dict.fromkeys(["bernoulli", "logistic"], "stochastic")


def load_network(path: FilePath) -> BaseNetwork:
    """A `.json` or `.bnet` network, or that of a theory file."""
    name = os.fspath(path)
    if name.lower().endswith(".toml"):
        from nesyformal.formats.theory_file import load_theory

        if network := load_theory(name).network:
            return network
        raise InputError("the theory has no network", "add [network]", name)
    return _from_file(name, Table({}, Source("", name)), None)


def save_network(network: BaseNetwork, path: FilePath) -> None:
    """As JSON with a neuron on each line, so that diffs and error messages point at one."""
    table = {"format": FORMAT_VERSION, **network.to_table()}
    neurons = table.pop("neurons", None)
    dump = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    lines = [f" {dump(key)}: {dump(value)}" for key, value in table.items()]
    if neurons is not None:
        rows = ",\n".join([f"  {dump(name)}: {dump(entry)}" for name, entry in neurons.items()])
        lines.append(f' "neurons": {{\n{rows}\n }}')
    write_atomically(path, "{\n" + ",\n".join(lines) + "\n}\n")


def read_network(table: Table, knowledge: Knowledge | None) -> BaseNetwork:
    if sum(key in table for key in ("neurons", "file", "encoder")) > 1 or not table.entries:
        table.one_of("neurons", "file", "encoder")
    if "encoder" in table:
        with table.at("encoder"):
            return encode(table.get("encoder", str), knowledge, **table.without("encoder").entries)
    if "file" in table and "type" not in table:
        return _from_file(table.file("file"), table, knowledge)
    return _of_type(table)


def encode(method: str, knowledge: Knowledge | None, /, **options: Any) -> BaseNetwork:
    """Apply a built-in encoder, such as "core"."""
    encoder = plugins.load("encoders", method, "encoder")
    if knowledge is None or knowledge.logic not in encoder.LOGICS:
        logics = " or ".join(f'"{logic}"' for logic in encoder.LOGICS)
        raise InputError(
            f"the {method} encoder has no knowledge base that it reads", f"give it logic = {logics}"
        )
    known = list(signature(encoder.encode).parameters)[1:]
    for option in options:
        if option not in known:
            remedy = f"it takes {', '.join(known)}" if known else "it takes no other key"
            raise InputError(f"unknown key {option!r} for the {method} encoder", remedy)
    return encoder.encode(knowledge, **options)  # type: ignore[no-any-return]


def _from_file(path: str, table: Table, knowledge: Knowledge | None) -> BaseNetwork:
    """Keys beside `file` override those in it."""
    suffix = os.path.splitext(path)[1].lower()
    if suffix == ".bnet":
        from nesyformal.formats.bnet import read_bnet

        table.allow("file", "steps", "hidden")
        with table.at():
            return read_bnet(read_source(path), table.get("steps", int, 1), table.names("hidden", ()))
    if suffix == ".onnx" and "file" in table:
        return _of_type(table, "feedforward")
    if suffix != ".json":
        raise InputError(
            "this is not a network file", "use .json or .bnet, or name an .onnx file in a theory", path
        )
    stored = read_table(path)
    version = stored.get("format", int, FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise stored.error("format", f"the network has format {version}", "upgrade nesyformal")
    stored = stored.without("format")
    stored.entries |= table.without("file").entries
    if stored.get("file", str, "").lower().endswith(".json"):
        raise stored.error("file", "one .json network names another", "name that one in the theory")
    try:
        return (
            read_network(stored, knowledge) if "file" in stored or "encoder" in stored else _of_type(stored)
        )
    except InputError as error:
        for key in table.without("file").entries:
            if key in error.cause:
                raise table.error(key, error.cause, error.remedy) from None
        raise


def _implied_type(table: Table) -> str:
    for entry in table.get("neurons", dict, {}).values():
        if type(entry) is dict and "activation" in entry and str(entry["activation"]) in _TYPE_BY_ACTIVATION:
            return _TYPE_BY_ACTIVATION[entry["activation"]]
    return "smooth" if any(key in table for key in ("ranges", "band", "slope")) else "finite"


def _of_type(table: Table, default: str | None = None) -> BaseNetwork:
    default = default or _implied_type(table)
    with table.at():
        reader = plugins.load("formats.networks", table.get("type", str, default), "type of network")
        return reader.read(table.without("type"))  # type: ignore[no-any-return]
