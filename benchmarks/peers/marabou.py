"""Marabou's answer on one instance, with its default options: python marabou.py MODEL.onnx PROPERTY.vnnlib"""

import sys
import warnings

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    from maraboupy import Marabou

    options = Marabou.createOptions(verbosity=0, numWorkers=1)
    answer, _, _ = Marabou.read_onnx(sys.argv[1]).solve(
        verbose=False, options=options, propertyFilename=sys.argv[2]
    )
    print(answer)
