"""Whether a ReLU network equals a DNF, by another tool: python classifier.py torch|z3|highs CASE.json"""

import json
import sys
from fractions import Fraction


def by_torch(layers, dnf):
    import torch

    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    layers = [(torch.tensor(weights).T.contiguous(), torch.tensor(bias)) for weights, bias in layers]
    inputs, low = len(layers[0][0]), 12  # a batch of 4,096 stays in the cache
    x = (torch.arange(2**low)[:, None] >> torch.arange(inputs) & 1).float()
    lows = [[x[:, abs(k) - 1] == (k > 0) for k in term if abs(k) <= low] for term in dnf]
    lows = [torch.stack([torch.ones(2**low, dtype=torch.bool), *columns]).all(0) for columns in lows]
    for high in range(2 ** (inputs - low)):
        bits = [high >> k & 1 for k in range(inputs - low)]
        x[:, low:] = torch.tensor(bits)
        value = x
        for depth, (weights, bias) in enumerate(layers):
            value = torch.addmm(bias, value.relu_() if depth else value, weights)
        wanted = torch.zeros(2**low, dtype=torch.bool)
        for term, column in zip(dnf, lows):
            if all(bits[abs(k) - 1 - low] == (k > 0) for k in term if abs(k) > low):
                wanted |= column
        if not torch.equal(value[:, 0] >= 0, wanted):
            return False
    return True


def by_z3(layers, dnf):
    import z3

    x = [z3.Bool(f"x{k}") for k in range(len(layers[0][0][0]))]
    values = [z3.If(bit, z3.RealVal(1), z3.RealVal(0)) for bit in x]
    for depth, (weights, bias) in enumerate(layers):
        values = [z3.If(value >= 0, value, 0) for value in values] if depth else values
        values = [
            z3.Sum([z3.RealVal(Fraction(w)) * value for w, value in zip(row, values)])
            + z3.RealVal(Fraction(b))
            for row, b in zip(weights, bias)
        ]
    formula = z3.Or([z3.And([x[k - 1] if k > 0 else z3.Not(x[-k - 1]) for k in term]) for term in dnf])
    solver = z3.Solver()
    solver.add(z3.Xor(values[0] >= 0, formula))
    return solver.check() == z3.unsat


def by_highs(layers, dnf):
    """One query for each term with a false output, and one for no term with a true output."""
    import highspy

    def feasible(term):
        model = highspy.Highs()
        model.silent()
        model.setOptionValue("threads", 1)
        x = [model.addBinary() for _ in layers[0][0][0]]
        values = [(bit, 0.0, 1.0) for bit in x]
        for depth, (weights, bias) in enumerate(layers):
            inputs, values = values, []
            for row, b in zip(weights, bias):
                total = model.qsum(w * value for w, (value, _, _) in zip(row, inputs) if abs(w) > 1e-9) + b
                low = b + sum(min(w * least, w * most) for w, (_, least, most) in zip(row, inputs))
                high = b + sum(max(w * least, w * most) for w, (_, least, most) in zip(row, inputs))
                if depth == len(layers) - 1:
                    model.addConstr(total <= 0 if term else total >= 0)
                    continue
                value = model.addVariable(0, max(high, 0))
                if low >= 0:
                    model.addConstr(value == total)
                elif high > 1e-9:
                    active = model.addBinary()
                    model.addConstrs(
                        value >= total,
                        value <= high * active,
                        value <= total - min(low, -1e-8) * (1 - active),
                    )
                values.append((value, max(low, 0), max(high, 0)))
        for each in [term] if term else dnf:
            true = model.qsum(x[k - 1] if k > 0 else 1 - x[-k - 1] for k in each)
            model.addConstr(true >= len(each) if term else true <= len(each) - 1)
        model.run()
        return model.getModelStatus() != highspy.HighsModelStatus.kInfeasible

    return not any(map(feasible, [*dnf, None]))


if __name__ == "__main__":
    with open(sys.argv[2]) as stream:
        case = json.load(stream)
    decide = {"torch": by_torch, "z3": by_z3, "highs": by_highs}[sys.argv[1]]
    print("proved" if decide(case["layers"], case["dnf"]) else "refuted")
