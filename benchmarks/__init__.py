"""Benchmarks beside peers. `python -m benchmarks` runs them and writes docs/benchmarks.md."""
