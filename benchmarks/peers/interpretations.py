"""Decides the benchmark's parity theory on N atoms by enumeration, 65,536 interpretations at a time: `N`."""

import sys

LANES = 16


def models(size):
    everything = (1 << 2**LANES) - 1
    inner = [everything // ((1 << 2**k) + 1) << 2**k for k in range(LANES)]
    for block in range(2 ** (size - LANES)):
        odd = inner + [everything * (block >> k & 1) for k in range(size - LANES)]
        holds = everything ^ odd[0]
        for x in range(size - 1):
            holds &= odd[x] ^ odd[x + 1]
        while holds:
            yield block << LANES | holds.bit_length() - 1
            holds ^= 1 << holds.bit_length() - 1


if __name__ == "__main__":
    count = int(sys.argv[1])
    print("proved" if list(models(count)) == [sum((x & 1) << x for x in range(count))] else "refuted")
