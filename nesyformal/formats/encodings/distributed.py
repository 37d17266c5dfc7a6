"""`type = "distributed"`: I_DAT."""

from nesyformal.encodings.distributed import Address, Codes, DistributedEncoding
from nesyformal.formats.table import Table


def read(table: Table) -> DistributedEncoding:
    table.allow("aggregation", "addresses", "atoms", "codes")
    addresses, atoms = table.table("addresses"), table.table("atoms")
    return DistributedEncoding(
        {name: _address(addresses, name) for name in addresses.entries},
        {name: text if type(text) is str else atoms.names(name) for name, text in atoms.entries.items()},
        _codes(table) or "binary",
        aggregation=table.get("aggregation", str, "union"),
    )


def _address(addresses: Table, name: str) -> Address:
    if type(addresses.entries[name]) is not dict:
        return Address(addresses.names(name))
    table = addresses.table(name)
    table.allow("neurons", "codes", "over")
    return Address(table.names("neurons"), _codes(table), table.entries.get("over"))


def _codes(table: Table) -> Codes | None:
    codes = table.entries.get("codes")
    return codes if codes is None or type(codes) is str else table.get("codes", dict)
