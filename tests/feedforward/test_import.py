"""Imports against torch and onnxruntime, and bounds against the values that they must enclose."""

import numpy as np
import onnx
import pytest
import torch
from onnx import parser
from torch import nn
from torch.nn import functional as F
from torch.nn.utils import prune

from nesyformal.errors import InputError
from nesyformal.formats.onnx_import import read_onnx
from nesyformal.formats.torch_import import from_torch, onnx_bytes
from nesyformal.tensor.enclosure import output_bounds
from nesyformal.tensor.evaluate import evaluate


class Mixed(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.first, self.second, self.function = nn.Linear(4, 6), nn.Linear(4, 6), function

    def forward(self, x):
        return self.function(self.first(x), self.second(x))


def trained_norm(norm):
    for values in (norm.running_mean, norm.weight.data, norm.bias.data):
        values.normal_()
    norm.running_var.uniform_(0.5, 2)
    return norm


VECTORS = {
    "residual": lambda a, b: a + F.relu(b) - 0.3,
    "product": lambda a, b: a * b * 1.7,
    "quotient": lambda a, b: a / (b * b + 1) / 3 + 2 / (2 + a.abs()),
    "extremes": lambda a, b: torch.maximum(a, b) - torch.minimum(a, -b) + a.max(1, keepdim=True).values,
    "moves": lambda a, b: torch.cat(
        [a[:, 1:5:2], b[:, [5, 0, 0]], a.view(-1, 2, 3).transpose(1, 2).flatten(1)], 1
    ),
    "picks": lambda a, b: torch.gather(a, 1, torch.tensor([[0, 2, 2]])) + F.pad(b, (-4, 1)),
    "steep": lambda a, b: F.prelu(a, torch.tensor([1.7])),
    "chunks": lambda a, b: a.chunk(2, 1)[0] * torch.sigmoid(b.split(3, 1)[1]),
    "leaky": lambda a, b: F.leaky_relu(a, 0.1) + F.relu6(8 * b) + b.clamp(-0.2, 0.3) + F.hardsigmoid(a),
    "smooth": lambda a, b: torch.tanh(3 * a) + torch.sigmoid(9 * b) + F.softplus(a) + torch.log(1 + b.exp()),
    "sign": lambda a, b: torch.sign(a) + (a > b).float() + (a <= 0.1).float() + ((a < b) & (b >= 0)).float(),
    "where": lambda a, b: torch.where(a > 0, b, 2 * a),
    "normalise": lambda a, b: F.normalize(a + 2) @ F.normalize(b + 2).T,
    "softmax": lambda a, b: torch.cat([F.softmax(4 * a, 1), F.log_softmax(b, 1), F.softmax(a[:, :2], 1)], 1),
    "wide softmax": lambda a, b: F.softmax(a.repeat(1, 6), 1),
    "argmax": lambda a, b: torch.stack([a.argmax(1), b.argmin(1)], 1),
    "label": lambda a, b: F.softmax(a, 1).argmax(1) + F.softmax(b, 1)[:, :3].argmax(1),
    "reductions": lambda a, b: a.mean(1) + b.sum(1) + a.pow(2).sum(1).sqrt(),
}
IMAGES = {
    "conv": lambda: [
        nn.Conv2d(2, 4, 3, 2, 1),
        trained_norm(nn.BatchNorm2d(4)),
        nn.ReLU(),
        nn.Conv2d(4, 2, 2),
    ],
    "grouped": lambda: [nn.Conv2d(2, 4, (2, 3), dilation=2, groups=2, padding=(1, 2)), nn.PReLU(4)],
    "same": lambda: [nn.Conv2d(2, 2, 2, padding="same"), nn.ReflectionPad2d(1), nn.ConstantPad2d(1, 0.5)],
    "transposed": lambda: [
        nn.ConvTranspose2d(2, 4, 3, 2, 1, 1, groups=2),
        nn.Tanh(),
        nn.AdaptiveAvgPool2d(1),
    ],
    "max pool": lambda: [nn.Conv2d(2, 2, 1), nn.MaxPool2d(3, 2, 1), nn.MaxPool2d(2, ceil_mode=True)],
    "average": lambda: [nn.AvgPool2d(3, 2, 1), nn.AvgPool2d(2, 1, 1, count_include_pad=False), nn.Dropout()],
    "sparse": lambda: [nn.Conv2d(2, 40, 1), nn.ReLU(), nn.Conv2d(40, 20, 1), nn.Flatten(), nn.Linear(600, 3)],
}


@pytest.mark.parametrize("name", [*VECTORS, *IMAGES])
def test_bounds_enclose_what_torch_and_onnxruntime_compute(name, tmp_path):
    torch.manual_seed(1)
    module, shape = (
        (Mixed(VECTORS[name]), (4,)) if name in VECTORS else (nn.Sequential(*IMAGES[name]()), (2, 5, 6))
    )
    (tmp_path / "m.onnx").write_bytes(onnx_bytes(module, shape))
    random = np.random.default_rng(0)
    for graph in (from_torch(module, shape), read_onnx(tmp_path / "m.onnx")):
        centres = random.normal(size=(4, graph.input_size))
        radii = np.array([[0], [0.003], [0.1], [1.5]])
        points = (centres + radii * random.uniform(-1, 1, (12, *centres.shape))).astype(np.float32)
        actual = np.stack([graph.original(batch) for batch in points])
        assert np.allclose(evaluate(graph, points[0]), actual[0], atol=1e-4)
        lower, upper = output_bounds(graph, points.min(axis=0), points.max(axis=0))
        assert (lower <= actual).all() and (actual <= upper).all()
        assert (upper - lower)[0].max() < 1e-2


def model_file(tmp_path, body, weights="", opset=17):
    header = f'<ir_version: 8, opset_import: ["" : {opset}]> g (float[N,2] x) => (float[N,2] y) {weights}'
    onnx.save(parser.parse_model(f"{header} {{ {body} }}"), tmp_path / "m.onnx")
    return tmp_path / "m.onnx"


def test_an_unknown_operation_is_refused_by_name(tmp_path):
    with pytest.raises(InputError, match="operation Erf is not supported"):
        read_onnx(model_file(tmp_path, "y = Erf(x)"))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_weights_must_be_finite(bad):
    module = nn.Linear(2, 2)
    module.weight.data[0, 1] = bad
    with pytest.raises(InputError, match="NaN"):
        from_torch(module, 2)


@pytest.mark.parametrize(("body", "bad"), [("y = Div(x, c)", "inf"), ("y = Clip(x, c)", "nan")])
def test_constants_that_leave_no_trace_in_the_graph_must_be_finite_too(tmp_path, body, bad):
    with pytest.raises(InputError, match="'c' hold NaN or infinity"):
        read_onnx(model_file(tmp_path, body, f"<float c = {{{bad}}}>"))


def test_every_truncation_and_many_corruptions_give_a_graph_or_a_message(tmp_path):
    data = onnx_bytes(nn.Sequential(nn.Linear(2, 2), nn.ReLU()), 2)
    path = tmp_path / "m.onnx"
    for length in range(0, len(data), 3):
        path.write_bytes(data[:length])
        with pytest.raises(InputError, match=r"m\.onnx"):
            read_onnx(path)
    random = np.random.default_rng(0)
    refused = 0
    for _ in range(300):
        damaged = bytearray(data)
        damaged[random.integers(len(data))] = random.integers(256)
        path.write_bytes(damaged)
        try:
            read_onnx(path)
        except InputError:
            refused += 1
    assert refused > 100


def test_external_weights_are_read_only_from_the_models_folder(tmp_path):
    path = tmp_path / "models" / "m.onnx"
    path.parent.mkdir()
    module = nn.Linear(2, 2)
    model = onnx.load_from_string(onnx_bytes(module, 2))
    onnx.save(model, path, save_as_external_data=True, location="m.data", size_threshold=0)
    assert np.allclose(evaluate(read_onnx(path), np.zeros((1, 2))), module.bias.detach())
    (path.parent / "m.data").rename(tmp_path / "m.data")
    with pytest.raises(InputError, match=r"m\.data: there is no such file"):
        read_onnx(path)
    for tensor in model.graph.initializer:
        tensor.external_data[0].value = "../m.data"
    path.write_bytes(model.SerializeToString())
    with pytest.raises(InputError, match="outside its own folder"):
        read_onnx(path)


def test_a_module_that_branches_on_its_data_is_refused():
    with pytest.raises(InputError, match="depend on the data"):
        from_torch(Mixed(lambda a, b: a if a.sum() > 100 else b), 4)


@pytest.mark.parametrize(
    "function",
    [
        lambda a, b: (a > 0).byte() - (b > 0).byte(),
        lambda a, b: (a > 9).int() * 2**30 * 2,
        lambda a, b: a.argmax(1) // (b.argmax(1) + 1),
    ],
)
def test_integer_arithmetic_that_wraps_or_truncates_is_refused(function):
    with pytest.raises(InputError, match=r"values of type u?int"):
        from_torch(Mixed(function), 4)


def test_masked_and_rectified_kernels_are_constants():
    class Masked(nn.Conv1d):
        def forward(self, x):
            return F.conv1d(x, self.weight.clamp(min=-0.1).abs() * torch.tensor([1.0, 0.0]))

    assert len(from_torch(Masked(1, 2, 2), (1, 4)).nodes) == 2


def test_older_softmax_sees_its_input_as_a_matrix(tmp_path):
    graph = read_onnx(model_file(tmp_path, "y = Softmax<axis=0>(x)", opset=11))
    assert np.allclose(evaluate(graph, np.zeros((1, 2))), 0.5)


def test_sums_of_small_integers_are_exact_and_others_are_not(tmp_path):
    def bounds(weights):
        graph = read_onnx(model_file(tmp_path, "y = MatMul(x, w)", f"<float[2,2] w = {{{weights}}}>"))
        return output_bounds(graph, np.ones((1, 2)), np.ones((1, 2)), whole=True)

    assert np.array_equal(*bounds("3, 0.5, -3, 1"))
    lower, upper = bounds("16777216, 0, 1, 0")
    assert lower[0, 0] <= 16777216 and upper[0, 0] >= 16777217


def changed(change):
    def function(a, b):
        change(a)
        return a

    return function


KEPT = [torch.zeros(1, 6)]


def remembering(a, b):
    KEPT.append(F.relu(b.detach() - 1e6))
    return a + KEPT.pop(0)


# Each differs from its trace only where a value is over 1e6, which no sample input reaches.
MISSED_BY_TRACING = {
    "threshold": lambda a, b: F.softplus(F.relu(a - 1e6), threshold=3),
    "divisor": lambda a, b: F.avg_pool2d(F.relu(a - 1e6).view(1, 1, 2, 3), 2, divisor_override=1),
    "read data": lambda a, b: a + F.relu(b.data - 1e6),
    "set data": changed(lambda a: setattr(a, "data", a.clamp(max=1e6))),
    "change data": changed(lambda a: a.data.clamp_(max=1e6)),
    "change view": changed(lambda a: a.view(-1).clamp_(max=1e6)),
    "change base": lambda a, b: (a.view(-1), a.clamp_(max=1e6))[0],
    "equal": lambda a, b: a if torch.equal(a, a.clamp(max=1e6)) else b,
    "item": lambda a, b: a if a.max().item() < 1e6 else b,
    "state": remembering,
}


@pytest.mark.parametrize("name", MISSED_BY_TRACING)
def test_steps_that_tracing_misses_are_refused(name):
    with pytest.raises(InputError, match=r"tracing|depend on the data"):
        from_torch(Mixed(MISSED_BY_TRACING[name]), 4)


def test_a_pruned_module_that_works_in_place_is_imported():
    torch.manual_seed(0)
    module = Mixed(lambda a, b: F.relu(a.add_(b).flatten(), inplace=True))
    prune.l1_unstructured(module.first, "weight", 0.5)
    point = 9 * torch.randn(1, 4)
    assert np.allclose(evaluate(from_torch(module, 4), point.numpy()), module(point).detach(), atol=1e-4)
