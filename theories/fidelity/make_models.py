"""Writes the three one-input ONNX models of this folder. Each is (first + (second - first) * x) / 10."""

from pathlib import Path

import onnx

TENTHS = {"memorised": (10, 0), "even": (5, 5), "uneven": (9, 2)}

for name, (first, second) in TENTHS.items():
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        {name} (float[1, 1] x) => (float[1, 1] y)
        <float[1, 1] slope = {{{second - first}}}, float[1] first = {{{first}}}, float[1] ten = {{10}}>
        {{
            tenths = Gemm(x, slope, first)
            y = Div(tenths, ten)
        }}
    """)
    onnx.save(model, Path(__file__).with_name(f"{name}.onnx"))
