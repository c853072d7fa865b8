"""Runs the kernels' tests with narrower vectors than this processor has: `narrow.py BITS`.

At 128 bits, as on an ARM processor, each kernel is then also compiled for aarch64.
"""

import gc
import os
import re
import sys
import tempfile

import pytest

PROCESSORS = {"128": ("generic", ""), "256": ("haswell", "+avx,+avx2,+fma")}
TESTS = "engine/test_loops.py auto cluster distances dynamics kernels lvq maps classify"
ARM = "aarch64-unknown-linux-gnu"


def compile_for_arm(code: str) -> None:
    from llvmlite import binding

    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    machine = binding.Target.from_triple(ARM).create_target_machine(features="+neon")
    # Emitting for x86 has rewritten Numba's count of references in the module. It becomes a call.
    code = re.sub(r"llvm\.x86\.atomic\.sub\.cc\.i64(.*?)( immarg)?\)", r"release\1)", code)
    assert "llvm.x86" not in code, re.findall(r"llvm\.x86[\w.]*", code)
    module = binding.parse_assembly(re.sub(r'"target-(cpu|features)"="[^"]*"', "", code))
    module.triple, module.data_layout = ARM, str(machine.target_data)
    assert machine.emit_object(module)


def main(bits: str, cache: str) -> None:
    name, features = PROCESSORS[bits]
    os.environ.update(NUMBA_CPU_NAME=name, NUMBA_CPU_FEATURES=features, NUMBA_CACHE_DIR=cache)
    from numba.core.caching import NullCache
    from numba.core.dispatcher import Dispatcher

    from protolearn.engine.vectors.vector import BYTES, vector_bytes

    assert vector_bytes(features) == BYTES
    if failed := pytest.main([f"tests/{folder}" for folder in TESTS.split()]):
        sys.exit(failed)
    everything = (thing for thing in gc.get_objects() if isinstance(thing, Dispatcher))
    kernels = [kernel for kernel in everything if not isinstance(kernel._cache, NullCache)]
    unused = [
        kernel.__name__
        for kernel in kernels
        if not kernel.signatures and "coarse" not in kernel.__module__
    ]
    assert not unused, f"No test runs {unused}"
    for kernel in kernels if bits == "128" else ():
        for code in kernel.inspect_llvm().values():
            compile_for_arm(code)
    print(f"{len(kernels)} kernels work with {bits} bits.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], folder)
