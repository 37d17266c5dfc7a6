"""Random programs, and networks for them that our encoder did not make."""

import json
import random


def random_program(atoms, clauses, levels=None, seed=0):
    """Rules as (head, [(atom, sign)]). With `levels` it is acyclic and that deep, and level 0 is the inputs."""
    draw = random.Random(seed)
    width = atoms // (levels + 1) if levels else 0
    rules = []
    for number in range(clauses):
        if levels:
            head = width + number % (width * levels)
            floor = head // width * width
            body = {
                draw.randrange(floor - width, floor),
                *(draw.randrange(floor) for _ in range(draw.randint(0, 4))),
            }
        else:
            head, body = draw.randrange(atoms), draw.sample(range(atoms), draw.randint(1, 5))
        rules.append((head, [(atom, draw.random() < 0.7) for atom in body]))
    return rules, width


def noisy_network(atoms, rules, inputs=0, dense=0.0, seed=1):
    """Atom, rule and output layers. Weights are off by up to 3%; `dense` adds noise on every other pair."""
    draw = random.Random(seed)

    def noisy(weight):
        return round(weight * (1 + draw.uniform(-0.03, 0.03)), 6)

    def stray(names):
        return {name: round(draw.uniform(-dense, dense), 9) for name in names} if dense else {}

    names, units = [f"a{atom}" for atom in range(atoms)], [f"r{number}" for number in range(len(rules))]
    neurons, feeds = {}, [{} for _ in names]
    for unit, (head, body) in zip(units, rules):
        weights = stray(names) | {names[atom]: noisy(1 if sign else -1) for atom, sign in body}
        neurons[unit] = {
            "bias": noisy(0.5 - sum(sign for _, sign in body)),
            "weights": weights,
            "hidden": True,
        }
        feeds[head][unit] = noisy(1)
    for atom, name in enumerate(names):
        if atom < inputs:
            neurons[name] = {"held": True}
        else:
            neurons[f"o{atom}"] = {"bias": noisy(-0.5), "weights": stray(units) | feeds[atom], "hidden": True}
            neurons[name] = {"bias": noisy(-0.5), "weights": {f"o{atom}": noisy(1)}}
    return {"steps": 3, "neurons": neurons}


def write_theory(folder, clauses, kinds, atoms=None, levels=None, dense=0.0, seed=0):
    """Gives the path of a theory file, which has `program.lp` and `network.json` beside it."""
    atoms = atoms or clauses // 4
    rules, inputs = random_program(atoms, clauses, levels, seed)
    folder.mkdir(parents=True, exist_ok=True)
    lines = [
        f"a{head} :- {', '.join(f'a{atom}' if sign else f'not a{atom}' for atom, sign in body)}.\n"
        for head, body in rules
    ]
    (folder / "program.lp").write_text("".join(lines))
    (folder / "network.json").write_text(json.dumps(noisy_network(atoms, rules, inputs, dense, seed + 1)))
    claims = "".join(f'[[claims]]\nkind = "{kind}"\n' for kind in kinds)
    header = '[network]\nfile = "network.json"\n[knowledge]\nlogic = "program"\nfile = "program.lp"\n'
    (folder / "theory.toml").write_text(header + claims)
    return folder / "theory.toml"
