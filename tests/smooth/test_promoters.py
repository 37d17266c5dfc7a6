"""The worked example, whose verdicts are compared with onnxruntime."""

import re
import sys
import tomllib

import numpy as np
import pytest

pytest.importorskip("torch")
onnxruntime = pytest.importorskip("onnxruntime")

from examples import promoters  # noqa: E402


def test_training_breaks_some_rules_and_keeps_others(corpus, tmp_path, monkeypatch, capsys):
    files = [str(corpus / "programs" / f"uci_promoters.{suffix}") for suffix in ("theory", "data")]
    monkeypatch.setattr(sys, "argv", ["promoters", *files, "--out", str(tmp_path), "--epochs", "40"])
    promoters.main()
    printed = capsys.readouterr().out
    assert "semantic-encoding is proved" in printed and "rules alone: 50%" in printed
    assert int(re.search(r"cross-validation: (\d+)%", printed)[1]) >= 75
    assert "proved   minus_35 :-" in printed and "unknown" not in printed

    names = tomllib.loads((tmp_path / "trained.toml").read_text())["network"]
    session = onnxruntime.InferenceSession(tmp_path / "trained.onnx")
    broken = re.findall(r"refuted  (\w+) :- (.*)\.\n +([acgt]{57})", printed)
    assert broken
    for head, body, sequence in broken:
        true = set(map(promoters.atom, promoters.POSITIONS, sequence))
        ((outputs,),) = session.run(None, {"x": np.float32([[name in true for name in names["inputs"]]])})
        true |= {name for name, value in zip(names["outputs"], outputs) if value >= 0.5}
        assert head not in true and true.issuperset(re.findall(r"(\w+)(?:,|$)", body))
