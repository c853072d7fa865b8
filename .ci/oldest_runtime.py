"""ONNX files give the same answers in the oldest Runtime as in the newest.

`write FOLDER` exports some models, with rows and their answers. `check FOLDER` runs them again,
and needs only the Runtime and NumPy.
"""

import sys
from pathlib import Path

import numpy as np
import onnxruntime


def write(folder: Path) -> None:
    root = Path(__file__).parents[1]
    # Not by way of `tests`, which an installed package of that name would hide.
    sys.path[:0] = [str(root), str(root / "tests" / "exports")]
    from cases import CASES, fitted, new_rows

    import protolearn as pl
    from benchmarks.judges import onnx_inputs

    for case in CASES:
        path = folder / f"{case}.onnx"
        pl.export(fitted(case), path)
        session = onnxruntime.InferenceSession(path)
        cells = onnx_inputs(session, new_rows())
        arrays = [*cells.values(), *session.run(None, cells)]
        plain = [array.astype(str) if array.dtype == object else array for array in arrays]
        np.savez(path.with_suffix(".npz"), *plain)


def check(folder: Path) -> None:
    paths = sorted(folder.glob("*.onnx"))
    assert paths
    for path in paths:
        session = onnxruntime.InferenceSession(str(path))
        names = [given.name for given in session.get_inputs()]
        arrays = list(np.load(path.with_suffix(".npz")).values())
        answers = session.run(None, dict(zip(names, arrays)))
        for found, expected in zip(answers, arrays[len(names) :], strict=True):
            if expected.dtype.kind == "U":
                np.testing.assert_array_equal(found, expected, path.name)
            else:
                np.testing.assert_allclose(found, expected, 1e-9, 1e-12, err_msg=path.name)


if __name__ == "__main__":
    {"write": write, "check": check}[sys.argv[1]](Path(sys.argv[2]))
