"""Published Boolean networks and logic programs, against the answers of other tools."""

import csv
from collections import Counter

import pytest

import nesyformal
from nesyformal import InputError, Program, Theory
from nesyformal.circuit import Circuit
from nesyformal.engines.counting import count
from nesyformal.networks.consequence import ConsequenceOperator


def expected(folder):
    with open(folder / "expected.csv") as rows:
        return list(csv.DictReader(rows))


def lengths(found):
    counts = Counter({1: found.fixed_points, **found.cycles})
    return " ".join(f"{length}:{number}" for length, number in sorted((+counts).items()))


def test_boolean_networks(corpus):
    rows = expected(corpus / "bnet")
    networks = [nesyformal.load_network(corpus / "bnet" / row["file"]) for row in rows]
    results = nesyformal.check([Theory(network, claims=["converges"]) for network in networks])
    for row, network, result in zip(rows, networks, results, strict=True):
        assert len(network.names) == int(row["variables"])
        assert result.verdict == ("proved" if row["always_converges"] == "true" else "refuted"), row["file"]
        if row["fixed_points"]:
            found = nesyformal.limits(network, fixed_only=not row["x_inf"])
            assert found.complete and found.fixed_points == int(row["fixed_points"]), row["file"]
            if row["x_inf"]:
                assert (found.attractors, found.limit_states) == (
                    int(row["sync_attractors"]),
                    int(row["x_inf"]),
                )
                assert lengths(found) == row["attractor_lengths"]


def test_programs(corpus):
    for row in expected(corpus / "programs"):
        text = (corpus / "programs" / row["file"]).read_text()
        for semantics in ("supported", "stable"):
            program, circuit = Program(text, semantics), Circuit()
            atoms = {atom: circuit.input(atom) for atom in program.atoms}
            assert count(circuit, program.models(circuit, atoms), list(atoms.values())) == int(row[semantics])
        assert (len(program.atoms), len(program.written)) == (int(row["atoms"]), int(row["rules"])), row[
            "file"
        ]
        if row["tp_x_inf"]:
            found = nesyformal.limits(ConsequenceOperator(program))
            assert (found.limit_states, lengths(found)) == (int(row["tp_x_inf"]), row["tp_attractor_lengths"])
        assert nesyformal.check(Theory(nesyformal.encode("core", program), program, ["one-step"]))[0]


@pytest.mark.parametrize(
    ("name", "construct"),
    [("clingo_queens1", "#const"), ("clingo_supported2", "choice"), ("guide_flynn", "not not")],
)
def test_other_constructs_are_refused(corpus, name, construct):
    with pytest.raises(InputError, match=construct):
        Program((corpus / "programs" / f"{name}.lp").read_text())
