from pathlib import Path

import flowio
import numpy as np
import pytest


@pytest.fixture
def write_fcs(tmp_path):
    def write(name, events, detectors, markers=None, **keywords):
        path = Path(tmp_path, name)
        path.parent.mkdir(exist_ok=True)
        with path.open("wb") as file:
            flowio.create_fcs(file, np.ravel(events).tolist(), detectors, markers, keywords)
        return path

    return write
