"""Runs the named topics, or all, and rewrites their sections of docs/benchmarks.md."""

import compileall
import datetime
import os
import pkgutil
import platform
import re
import sys
from importlib import import_module

from benchmarks.harness import ROOT

PAGE = ROOT / "docs" / "benchmarks.md"
INTRODUCTION = """# Benchmarks

`python -m benchmarks [TOPIC...]` measures these figures and rewrites this page. Each ratio compares runs made
one after the other on one machine; above 1× is in our favour, and losses are listed too. It needs
`pip install -e ".[bench]"`, `pip install --no-deps deepproblog`, Debian's `berkeley-abc` and `r-cran-boolnet`,
and the public corpus that `NESYFORMAL_CORPUS` points to.
"""


def sections():
    text = PAGE.read_text(encoding="utf-8") if PAGE.exists() else ""
    return {match[1]: match[0] for match in re.finditer(r"<!-- (\w+) -->\n.*?(?=<!-- |\Z)", text, re.DOTALL)}


def measure(topic):
    module = import_module(f"benchmarks.{topic}")
    lines = ["| work | nesyformal | peer | ratio | target |", "|---|---|---|---|---|"]
    load = os.getloadavg()[0]
    for row in module.rows():
        lines.append(f"| {row.work} | {row.ours} | {row.peer} | {row.ratio} | {row.target} |")
        print(lines[-1], flush=True)
    with open("/proc/cpuinfo") as info:
        model = re.search(r"model name\s*: (.*)", info.read())
    machine = f"{os.cpu_count()} cores of {model[1] if model else platform.machine()}"
    where = f"{datetime.date.today()}, {machine}, load {load:.1f}, Python {platform.python_version()}"
    table = "\n".join(lines)
    return f"<!-- {topic} -->\n## {module.TITLE}\n\n{table}\n\n{module.METHOD.strip()}\n\nTopic `{topic}`; {where}.\n\n"


def main():
    found = [entry.name for entry in pkgutil.iter_modules([str(ROOT / "benchmarks")]) if not entry.ispkg]
    topics = [
        name for name in found if "\ndef rows(" in (ROOT / "benchmarks" / f"{name}.py").read_text("utf-8")
    ]
    if unknown := set(sys.argv[1:]) - set(topics):
        sys.exit(f"unknown topic {', '.join(sorted(unknown))}; the topics are {', '.join(topics)}")
    compileall.compile_dir(ROOT / "nesyformal", quiet=1)  # as pip has done for the peers
    for topic in sys.argv[1:] or topics:
        measured = measure(topic)
        current = sections() | {topic: measured}
        body = "".join(current[name].rstrip() + "\n\n" for name in topics if name in current)
        PAGE.write_text(f"{INTRODUCTION}\n{body.rstrip()}\n", encoding="utf-8")


main()
