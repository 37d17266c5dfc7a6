"""Save a network as an ONNX model."""

import argparse

from nesyformal.errors import InputError, located
from nesyformal.formats.network_file import load_network


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("network", metavar="NETWORK", help="a .json network, or a theory file")
    parser.add_argument("-o", "--output", required=True, metavar="MODEL.onnx")
    parser.add_argument(
        "--feedforward", action="store_true", help="map inputs to outputs, and not a state to the next"
    )


def run(arguments: argparse.Namespace) -> int:
    from nesyformal.formats.export_onnx import save_onnx

    if not arguments.output.lower().endswith(".onnx"):
        raise InputError("the model's name does not end in .onnx", "give -o such a name", arguments.output)
    with located(arguments.network):
        plan = save_onnx(load_network(arguments.network), arguments.output, feedforward=arguments.feedforward)
    print(f"inputs: {', '.join(plan.inputs)}\noutputs: {', '.join(plan.outputs)}")
    return 0
