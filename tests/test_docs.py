"""Runs the manual. Each page gets a scratch folder with copies of theories/ and examples/, and in order:

- a fence with title="name" is written to that file;
- any other `python` fence is executed, in a namespace that the page shares;
- in a `console` fence, each `$ nesyformal`, `$ pytest` or `$ python` line is run.

A command must exit 0, unless the page shows its output (then it must not crash or reject its input, unless
that is what is shown) or it ends in `# exit N`. The verdicts that a page shows must be the ones printed.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("**/*.md"))]
FENCE = re.compile(r"^( *)(`{3,})(\w*)([^\n]*)\n(.*?)^\1\2 *$", re.MULTILINE | re.DOTALL)
VERDICT = re.compile(r"^ *(proved|refuted|unknown) +([^:(\n]*[^:(\s])", re.MULTILINE)
TALLY = re.compile(r"\d+ (?:passed|failed)")


def fences(text):
    for match in FENCE.finditer(text):
        margin, _, language, options, body = match.groups()
        title = re.search(r'title="([^"]+)"', options)
        line = text.count("\n", 0, match.start(5))
        yield language, title and title[1], re.sub(f"(?m)^{margin}", "", body), line


def run_transcript(transcript, place):
    scripts = os.path.dirname(sys.executable)
    environment = os.environ | {"PATH": scripts + os.pathsep + os.environ["PATH"]}
    for entry in re.split(r"(?m)^\$ ", transcript.replace("\\\n", " "))[1:]:
        command, _, shown = entry.partition("\n")
        if command.split()[0] not in ("nesyformal", "pytest", "python"):
            continue
        ran = subprocess.run(
            command, shell=True, capture_output=True, text=True, env=environment, timeout=300
        )
        output = ran.stdout + ran.stderr
        failure = f"{place}: `{command}` exited {ran.returncode}:\n{output}"
        if stated := re.search(r"# exit (\d+)", command):
            allowed = {int(stated[1])}
        elif "error:" in shown:
            allowed = {2}
        else:
            allowed = {0, 1, 3} if re.search("refuted|unknown|failed|stale|invalid|trusted", shown) else {0}
        assert ran.returncode in allowed, failure
        assert "Traceback (most recent" not in output and "internal error" not in output, failure
        for pattern in (VERDICT, TALLY):
            assert set(pattern.findall(shown)) <= set(pattern.findall(output)), failure


def run_page(page):
    namespace = {"__name__": "__main__"}
    for language, title, body, line in fences(page.read_text(encoding="utf-8")):
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(body, encoding="utf-8")
        elif language == "python":
            exec(compile("\n" * line + body, str(page), "exec"), namespace)
        elif language == "console":
            run_transcript(body, f"{page.name}:{line}")


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    for folder in ("theories", "examples", "proofs_checked"):
        if (ROOT / folder).is_dir():
            shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_runs(page, scratch):
    run_page(page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)[^)]*\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


THEORY = '```toml title="t.toml"\n[network.neurons]\na = {}\n[[claims]]\nkind = "converges"\n```\n'


@pytest.mark.parametrize(
    "fault",
    [
        "```python\nassert False\n```\n",
        "```console\n$ nesyformal check absent.toml\n```\n",
        "```console\n$ nesyformal check t.toml\n  refuted  converges: it does not\n```\n",
    ],
)
def test_a_wrong_page_fails(fault, scratch):
    (scratch / "page.md").write_text(THEORY + fault)
    with pytest.raises(AssertionError):
        run_page(scratch / "page.md")
