"""The weight variable of an SPSS system file, which pyreadstat does not tell.

See "File Header Record" and "Variable Record" in GNU PSPP's "System File Format".
"""

import os
import struct
from pathlib import Path

_HEADER = "64x i 8x i 96x"  # the code of the layout, and the index of the weight
_LAYOUTS = 2, 3  # the valid codes; any other shows that the bytes are in the other order
# What the record is, the type of its variable, whether it has a label, and its missing values.
_RECORD = "i i i i 16x"
_VARIABLE = 2  # what a variable record starts with
_NUMERIC = 0  # the type of a number; a string's records have its width, or -1


def weight_among_numbers(path: Path) -> int | None:
    """Which of the numeric variables it is, counted from 0.

    The header's index counts variable records from 1. A string has one for every 8 bytes, and more
    if it is split into segments, which its width does not always show. A number has exactly one.
    """
    with path.open("rb") as file:
        header = file.read(struct.calcsize("<" + _HEADER))
        code, _ = struct.unpack("<" + _HEADER, header)
        order = "<" if code in _LAYOUTS else ">"
        _, index = struct.unpack(order + _HEADER, header)

        def read(layout: str) -> tuple[int, ...]:
            return struct.unpack(order + layout, file.read(struct.calcsize(order + layout)))

        types: list[int] = []
        while len(types) < index:
            record, kind, has_label, missing_values = read(_RECORD)
            if record != _VARIABLE:
                return None
            label_bytes = read("i")[0] if has_label else 0
            padding = -label_bytes % 4
            file.seek(label_bytes + padding + 8 * abs(missing_values), os.SEEK_CUR)
            types.append(kind)
    if not types or types[-1] != _NUMERIC:
        return None
    return types.count(_NUMERIC) - 1
