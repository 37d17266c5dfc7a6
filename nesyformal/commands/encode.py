"""Turn a knowledge base into a network."""

import argparse
import os
import tomllib

from nesyformal import plugins
from nesyformal.errors import InputError, located
from nesyformal.formats.files import read_source
from nesyformal.formats.network_file import encode, save_network
from nesyformal.formats.table import Table


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("method", metavar="METHOD", help=" | ".join(plugins.names("encoders")))
    parser.add_argument("knowledge", metavar="KB", help="a file that holds the knowledge base")
    parser.add_argument("-o", "--output", required=True, metavar="NETWORK.json")
    parser.add_argument("--logic", help="the file's logic (default: the method's usual one)")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="an option of the method"
    )
    parser.add_argument("--held", nargs="+", default=[], metavar="ATOM", help="a program's open inputs")


def run(arguments: argparse.Namespace) -> int:
    encoder = plugins.load("encoders", arguments.method, "encoder")
    source = read_source(arguments.knowledge)
    if os.path.exists(arguments.output) and os.path.samefile(arguments.knowledge, arguments.output):
        raise InputError(
            "the network would overwrite its knowledge base", "give -o another file", source.file
        )
    options = Table({"inputs": arguments.held} if arguments.held else {}, source)
    pairs = [setting.partition("=") for setting in arguments.set]
    settings = {key: _parsed(value) for key, _, value in pairs}
    with located(source.file):
        reader = plugins.load("formats.logics", arguments.logic or encoder.LOGICS[0], "logic")
        network = encode(arguments.method, reader.read(source, options), **settings)
    save_network(network, arguments.output)
    return 0


def _parsed(text: str) -> object:
    """As in a theory file, but a word or a fraction needs no quotes."""
    try:
        return tomllib.loads(f"value = {text}", parse_float=str)["value"]
    except ValueError:
        return text
