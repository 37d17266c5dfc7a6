"""Run a network from one state, and print each update."""

import argparse
import json
from collections.abc import Callable, Mapping
from math import isfinite
from random import Random
from typing import Any

from nesyformal.commands._options import add_json, positive
from nesyformal.errors import InputError, located, suggest
from nesyformal.exact import simplest
from nesyformal.formats.network_file import load_network
from nesyformal.formats.table import read_table
from nesyformal.networks.base import FiniteDynamics
from nesyformal.report import states, terminal
from nesyformal.report.wording import counted, listed, shown
from nesyformal.results import Counterexample

_MAX_NEURONS = 40
_WORDS = {"true": -1, "false": 0}  # positions among a neuron's values


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("network", metavar="NETWORK", help="a theory file, or a .json or .bnet network")
    parser.add_argument(
        "values",
        nargs="*",
        metavar="NAME=VALUE",
        help="the first state: a bare NAME is true, and the rest false",
    )
    parser.add_argument(
        "--start", metavar="FILE", help="the first state as JSON, or the output of check --json"
    )
    parser.add_argument(
        "-n", "--updates", type=positive(int), default=24, metavar="N", help="at most (default 24)"
    )
    parser.add_argument("--show", nargs="+", metavar="NAME", help="print only these neurons")
    parser.add_argument("--seed", type=int, default=0, help="for a stochastic or asynchronous network")
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    network: Any = load_network(arguments.network)
    given = _stored_state(arguments.start) if arguments.start else {}
    for word in arguments.values:
        name, equals, value = word.rpartition("=")
        given[name.strip() if equals else word] = value.strip() if equals else "true"
    with located(arguments.network), terminal.Progress("simulating"):
        if hasattr(network, "input_names"):
            run, period, ending = [_forward(network, given)], None, "one forward pass"
        else:
            run, period, ending = _run(network, given, arguments.updates, Random(arguments.seed))
        _check_names(arguments.show or (), run[0])
    run = [{name: state[name] for name in arguments.show} for state in run] if arguments.show else run
    if arguments.json:
        print(json.dumps({"states": Counterexample(run).to_json()["states"], "period": period}))
        return 0
    most = len(arguments.show or ()) or _MAX_NEURONS
    table = states.tabulate(run, states.hidden_neurons(network), (), len(run), most)
    print(*states.as_lines(table, terminal.columns()), ending, sep="\n")
    return 0


def _stored_state(path: str) -> dict[str, Any]:
    stored = read_table(path).entries
    if not isinstance(stored.get("results"), list):
        return stored
    try:
        found = (result["counterexample"] for result in stored["results"])
        return dict(next(each["states"][0] for each in found if each and each["states"]))
    except (StopIteration, LookupError, TypeError, ValueError):
        raise InputError(
            "no result here has a state", "give the --json output for a refuted claim", path
        ) from None


def _check_names(names: Any, known: Mapping[str, Any]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"there is no neuron {name!r}", suggest(name, known))


def _first_state(domains: Mapping[str, Any], given: Mapping[str, Any]) -> list[Any]:
    """`domains` holds each neuron's values, or the two ends of its range."""
    _check_names(given, domains)
    state = []
    for name, values in domains.items():
        value = given.get(name, "false")
        word = str(value).lower()
        value = values[_WORDS[word]] if word in _WORDS else simplest(value)
        state.append(-_WORDS[word] if isinstance(value, float) and not isfinite(value) else value)
    return state


def _run(
    network: Any, given: Mapping[str, Any], updates: int, random: Random
) -> tuple[list[Any], int | None, str]:
    """The states, the period if the run is seen to repeat, and a sentence on how it ends."""
    update: Callable[[Any], Any]
    if isinstance(network, FiniteDynamics):
        domains, update = network.values, network.update
    elif hasattr(network, "sample"):
        domains, update = network.values, lambda state: network.sample(state, random)
    elif hasattr(network, "ranges"):
        domains, update = network.ranges, lambda state: network.run(state, 1)
    else:
        raise InputError(f"a {type(network).__name__} cannot be simulated", "check a claim about it instead")
    run = [tuple(_first_state(dict(zip(network.names, domains)), given))]
    for name, value, values in zip(network.names, run[0], domains):
        is_range = hasattr(network, "ranges") and network.activations[network.index[name]] != "step"
        if not (values[0] <= value <= values[1] if is_range else value in values):
            options = " to ".join(map(str, values)) if is_range else listed(map(shown, values), len(values))
            raise InputError(f"{name!r} cannot be {shown(value)}", f"it takes {options}")
    seen = {run[0]: 0}
    period, ending = None, f"stopped after {counted(updates, 'update')}; -n allows more"
    for time in range(1, updates + 1):
        try:
            state = tuple(update(run[-1]))
        except OverflowError:
            ending = f"update {time:,} is past the range of floats"
            break
        if isinstance(network, FiniteDynamics) and (first := seen.setdefault(state, time)) < time:
            period = time - first
            ending = (
                f"a {'fixed point' if period == 1 else f'cycle of {period:,} states'} from update {first:,}"
            )
            break
        run.append(state)
    return [dict(zip(network.names, state)) for state in run], period, ending


def _forward(network: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """The model itself, in its own runtime. Values given for outputs are ignored, as a counterexample has them."""
    import numpy

    inputs, outputs = network.input_names.names, network.output_names.names
    domains = {
        name: network.inputs.bounds.get(place, network.inputs.values) for place, name in enumerate(inputs)
    }
    derived = {*outputs, *network.definitions}
    point = _first_state(domains, {name: value for name, value in given.items() if name not in derived})
    computed = network.graph.original(numpy.array([point], numpy.float32))[0].tolist()
    return dict(zip([*inputs, *outputs], [*point, *computed]))
