"""`type = "neurons"`, the default: a visible neuron stands for an atom."""

from nesyformal.encodings.neurons import Encoding
from nesyformal.formats.table import Table


def read(table: Table) -> Encoding:
    table.allow("aggregation", "atoms", "threshold")
    renames = table.table("atoms", {})
    return Encoding(
        {neuron: renames.get(neuron, str) for neuron in renames.entries},
        table.number("threshold") if "threshold" in table else None,
        aggregation=table.get("aggregation", str, "union"),
    )
