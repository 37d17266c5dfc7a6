"""Certificates are accepted as written, and rejected once tampered with."""

import json
import shutil
import subprocess
import sys
from hashlib import sha256
from itertools import product
from pathlib import Path

import dratify
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nesyformal
from nesyformal.evidence import drat
from nesyformal.runner import checking

ROOT = Path(__file__).parents[2]


@pytest.fixture
def proved(pigeons, tmp_path):
    """The path of a certificate with a DRAT proof of some length."""
    assert all(nesyformal.check(pigeons(5), proofs=tmp_path / "proofs"))
    (path,) = (tmp_path / "proofs").rglob("*.cert.json")
    return path


def statuses(tmp_path):
    return [outcome.status for outcome in nesyformal.recheck(tmp_path / "proofs")]


def forge(path, edit=lambda content: None):
    """Edit a certificate, and rewrite every digest in it to match."""
    content = json.loads(path.read_text())
    edit(content)
    for name in content["sha256"]:
        content["sha256"][name] = sha256((path.parent / name).read_bytes()).hexdigest()
    for step in content["evidence"]:
        for file in step["files"].values():
            file["sha256"] = sha256((path.parent / file["name"]).read_bytes()).hexdigest()
    path.write_text(json.dumps(content))


def test_dratify_accepts_our_proofs(proved):
    proofs = [*proved.parent.glob("*.drat"), *(ROOT / "proofs_checked").rglob("*.drat")]
    for proof in proofs:
        assert dratify.check_proof(
            dratify.parse_dimacs(proof.with_suffix(".cnf").read_text()), proof.read_text()
        ).ok


@pytest.mark.parametrize(
    ("suffix", "edit"),
    [
        ("drat", lambda lines: lines[len(lines) // 2 :]),
        ("drat", lambda lines: lines[: len(lines) // 2]),
        ("drat", lambda lines: ["1 0", *lines]),
        ("drat", lambda lines: ["999999 0", *lines]),
        ("drat", lambda lines: ["0"]),
        ("cnf", lambda lines: [lines[0], "1 0", "-1 0", *lines[3:]]),
        ("cnf", lambda lines: [*lines[:2], lines[2].replace(" 0", "0 0"), *lines[3:]]),
        ("cnf", lambda lines: ["p cnf 99 2", "99 0", "-99 0"]),
    ],
)
def test_altered_evidence_is_rejected(proved, tmp_path, suffix, edit):
    forge(proved)
    assert statuses(tmp_path) == ["checked"]
    (file,) = proved.parent.glob(f"*.{suffix}")
    file.write_text("\n".join(edit(file.read_text().splitlines())) + "\n")
    forge(proved)
    assert statuses(tmp_path) == ["invalid"]


@pytest.mark.parametrize(
    "edit",
    [
        lambda content: content["evidence"].clear(),
        lambda content: content.update(verdict="refuted"),
        lambda content: content.update(format=2),
        lambda content: content.update(argument=None),
    ],
)
def test_an_altered_certificate_is_rejected(proved, tmp_path, edit):
    forge(proved, edit)
    assert "invalid" in statuses(tmp_path)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("paper/example_3_1", "(A & B) | (~A & ~B)", "A & B"),
        ("paper/example_3_1", "(A & B) | (~A & ~B)", "A | ~B"),
        ("paper/example_2_1", "b = { bias = -1 }", "b = { bias = -1, weights = { b = 1 } }"),
        ("paper/example_2_1", "c = { bias = -1,", "c = { bias = -2,"),
        ("paper/theorem_4_1_self_support", "a :- a.", "a :- not a."),
        ("paper/example_2_2_steps_3", "steps = 3", "steps = 2"),
    ],
)
def test_a_certificate_moved_to_a_false_theory_is_rejected(tmp_path, name, old, new):
    theory = Path(shutil.copy(ROOT / "theories" / f"{name}.toml", tmp_path))
    before = nesyformal.check(theory, proofs=tmp_path / "proofs")
    theory.write_text(theory.read_text().replace(old, new))
    assert set(statuses(tmp_path)) == {"stale"}
    for path in (tmp_path / "proofs").rglob("*.cert.json"):
        forge(path)
    changed = [old.verdict != new.verdict for old, new in zip(before, nesyformal.check(theory))]
    assert any(changed)
    assert all(status == "invalid" for status, differs in zip(statuses(tmp_path), changed) if differs)


def test_a_false_ranking_is_rejected(tmp_path):
    theory = Path(shutil.copy(ROOT / "theories/paper/example_3_1.toml", tmp_path))
    nesyformal.check(theory, proofs=tmp_path / "proofs")
    (path,) = (tmp_path / "proofs").rglob("2-*.cert.json")
    shapes = json.loads(path.read_text())["argument"]["shapes"]
    for upstream, downstream in [
        ([0, 1], []),
        ([], [0, 1]),
        ([0], [1]),
        ([], [1]),
        ([-1, -2], []),
        ([], [-1, 0]),
    ]:
        argument = {"shapes": shapes, "upstream": upstream, "downstream": downstream, "cover": {"depth": 0}}
        forge(path, lambda content, argument=argument: content.update(verdict="proved", argument=argument))
        assert statuses(tmp_path) == ["checked", "invalid"]


def test_stale_inputs_are_named(cli, tmp_path):
    for path in (ROOT / "theories" / "bugs").glob("traffic_lights.*"):
        shutil.copy(path, tmp_path)
    assert cli("check", "traffic_lights.toml", "--proofs", "proofs").returncode == 0
    network = tmp_path / "traffic_lights.bnet"
    original = network.read_bytes()
    for content, message in [
        (original + b"# more\n", "bnet has changed"),
        (original.replace(b"\n", b"\r\n"), "CRLF"),
    ]:
        network.write_bytes(content)
        done = cli("recheck", "proofs")
        assert done.returncode == 1 and "stale" in done.stdout and message in done.stdout
    network.unlink()
    assert "traffic_lights.bnet is gone" in cli("recheck", "proofs").stdout


def test_missing_certificates_fail(cli, tmp_path, pigeons):
    (tmp_path / "empty").mkdir()
    assert cli("recheck", "empty").returncode == cli("recheck", "absent").returncode == 2
    assert cli("check", pigeons(2, "a.toml"), pigeons(3, "b.toml"), "--proofs", "proofs").returncode == 0
    assert cli("recheck", "proofs").returncode == 0
    shutil.rmtree(tmp_path / "proofs" / "a")
    done = cli("recheck", "proofs")
    assert done.returncode == 1 and "missing" in done.stdout


def test_certificates_are_deterministic(cli, tmp_path, monkeypatch):
    def written(folder, jobs):
        monkeypatch.setenv("PYTHONHASHSEED", jobs)
        cli("check", ROOT / "theories/paper", ROOT / "theories/bugs", "--proofs", folder, "--jobs", jobs)
        files = filter(Path.is_file, (tmp_path / folder).rglob("*"))
        return {path.relative_to(tmp_path / folder): path.read_bytes() for path in files}

    assert written("one", "1") == written("two", "2") != {}


def test_a_current_certificate_is_rechecked_not_solved(proved, tmp_path, monkeypatch):
    monkeypatch.setattr(checking, "decide_with_proof", None)
    assert all(nesyformal.check(tmp_path / "pigeons.toml", proofs=tmp_path / "proofs"))
    monkeypatch.undo()
    next(proved.parent.glob("*.drat")).write_text("0\n")
    assert all(nesyformal.check(tmp_path / "pigeons.toml", proofs=tmp_path / "proofs"))
    assert statuses(tmp_path) == ["checked"]


def test_recheck_loads_no_solver(proved):
    script = (
        "import sys; from nesyformal import load_theory; from nesyformal.evidence.recheck import *;"
        "stored = Certificate(sys.argv[1]); print(recheck_certificate(stored, load_theory(stored.theory_path)).status,"
        "*[name for name in sys.modules "
        "if name.startswith(('pysat', 'z3', 'nesyformal.engines', 'nesyformal.search'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", script, proved], text=True).strip() == "checked"


clauses = st.lists(
    st.lists(st.sampled_from([1, 2, 3, 4, -1, -2, -3, -4]), min_size=1, max_size=3), max_size=14
)


@pytest.mark.parametrize("work", [0, 10**9], ids=["compiled", "interpreted"])
@settings(max_examples=300)
@given(clauses, clauses)
def test_the_drat_checker_accepts_only_refutations(work, formula, lemmas):
    def refutes(steps):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(drat, "_INTERPRETED_WORK", work)
            return drat.refutes(
                4, formula, "".join(f"{' '.join(map(str, step))} 0\n" for step in steps).encode()
            )

    rows = list(product(*[(variable, -variable) for variable in range(1, 5)]))
    satisfiable = any(all(set(clause) & set(row) for clause in formula) for row in rows)
    by_cases = [list(cube) for size in range(4, -1, -1) for cube in dict.fromkeys(row[:size] for row in rows)]
    assert refutes(by_cases) != satisfiable
    assert not (satisfiable and refutes([*lemmas, *(["d", *lemma] for lemma in lemmas[::2]), []]))


def test_the_page_on_the_trusted_base_counts_every_judge():
    package = Path(nesyformal.__file__).parent
    page = (Path(__file__).parents[2] / "docs" / "certificates.md").read_text(encoding="utf-8")
    counted = set()
    for row in page.partition("| job | code | lines |")[2].splitlines()[2:]:
        _, _, code, stated, _ = row.split("|")
        found = [path for pattern in code.split("`")[1::2] for path in package.glob(pattern)]
        files = {file for path in found for file in ([path] if path.is_file() else path.rglob("*.py"))}
        lines = sum(file.read_bytes().count(b"\n") for file in files)
        assert lines == pytest.approx(int(stated.replace(",", "")), rel=0.15, abs=60), row
        counted |= files
    assert counted >= set(package.glob("claims/*/*.py"))
