import pytest
from pysdd.sdd import SddManager, Vtree

from nesyformal.compilation import Cardinality, load_sdd
from nesyformal.errors import InputError


@pytest.fixture
def files(tmp_path):
    """(x1 and x2) or not x4, over five variables, as the SDD package saves it."""
    manager = SddManager.from_vtree(Vtree(5, [3, 1, 5, 2, 4], "balanced"))
    formula = (manager.literal(1) & manager.literal(2)) | manager.literal(-4)
    sdd, vtree = tmp_path / "f.sdd", tmp_path / "f.vtree"
    formula.save(bytes(sdd))
    manager.vtree().save(bytes(vtree))
    return sdd, vtree


def test_columns_are_the_vtree_variables(files):
    compiled = load_sdd(*files)
    assert compiled.count() == 20
    assert [str(p) for p in compiled.marginals([0.5] * 5).values()] == ["3/5", "3/5", "1/2", "1/5", "1/2"]
    assert load_sdd(*files, cardinalities=[Cardinality(["x1", "x4"], 1, 1)]).count() == 8


def test_a_bom_and_crlf_change_nothing(files):
    for path in files:
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert load_sdd(*files).count() == 20


def test_the_published_circuits(corpus):
    folder = corpus / "constraints" / "semantic_loss"
    assert load_sdd(folder / "permutation-4.sdd", folder / "permutation-4.vtree").count() == 24
    assert load_sdd(folder / "4-grid-all-pairs-sd.sdd", folder / "4-grid-out.vtree.sd").count() == 14248


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sdd 3\nL 0 0 1\nL 1 2 2\n", "header does not match"),
        ("sdd 1\nL 0 0 9\n", "variable 9 is not among"),
        ("sdd 2\nL 0 0 1\nD 1 1 1 0 7\n", "f.sdd:3: this is not"),
        ("sdd 3\nL 0 0 1\nL 1 2 2\nD 2 1 2 0 1 0 1\n", "not a partition"),
        ("sdd 3\nL 0 0 1\nL 1 0 -1\nD 2 1 2 0 1 1 0\n", "share a variable"),
        ("sdd 1\nL 0 0 x\n", "whole numbers"),
        ("", "expected the line"),
    ],
)
def test_a_damaged_file_is_refused(files, text, message):
    files[0].write_text(text)
    with pytest.raises(InputError, match=message):
        load_sdd(*files)


def test_swapped_paths_are_noticed(files):
    with pytest.raises(InputError, match="first, then the"):
        load_sdd(*reversed(files))
