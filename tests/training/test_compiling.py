"""The compiled code's cache, on a small kernel of the tests' own."""

import importlib
import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from novikoff.engine import code_cache, jit
from novikoff.engine.simd.instructions import (
    WIDTH,
    add_scaled,
    either,
    every,
    larger,
    like,
    load_first,
    prefetch,
    smaller,
    store,
    total,
    zeros,
)

FILES = {
    "operations.py": """
from novikoff.engine.jit import generic

@generic
def size(thing):
    return 1
""",
    "kernels.py": """
from novikoff.engine.jit import compiled
from operations import size

@compiled
def measure(thing):
    return size(thing)
""",
    "later.py": """
from typing import NamedTuple
from novikoff.engine.jit import inlined
from operations import size

class Pair(NamedTuple):
    first: int

@inlined
def two():
    return 2

@size.register(Pair)
def _(thing):
    return two()
""",
}


@pytest.fixture
def run(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    settings = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}

    def run(code, **more):
        command = [sys.executable, "-c", "from kernels import measure;" + code]
        environment = os.environ | settings | more
        return subprocess.check_output(command, cwd=tmp_path, env=environment).split()

    return run


def test_a_row_type_can_be_added_after_the_kernel_has_run(run, tmp_path):
    assert run("print(measure(0.5)); import later; print(measure(later.Pair(0)))") == [b"1", b"2"]
    # With an index each, two processes that compile at once cannot mix the two up.
    assert len(list((tmp_path / "cache").rglob("*.nbi"))) == 2


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """A kernel as a new process would find it, with its helpers in other folders."""
    files = {
        "far/constants.py": "STEP = 10",
        "far/helper.py": "from novikoff.engine.jit import inlined\n@inlined\ndef one(): return 1",
        "near/adding.py": (
            "import constants\nfrom helper import one\nfrom novikoff.engine.jit import compiled\n"
            "@compiled\ndef add(x): return x + one() + constants.STEP"
        ),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        monkeypatch.syspath_prepend((tmp_path / name).parent)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        code_cache._file.cache_clear()
        for name in "constants", "helper", "adding":
            sys.modules.pop(name, None)

    def call():
        """The kernel's answer, and whether its code came from the disk."""
        forget()
        add = importlib.import_module("adding").add
        return add(100), bool(jit._dispatcher(add.py_func).stats.cache_hits)

    yield call
    forget()


def test_code_is_reused_until_a_helper_or_a_constant_changes(fresh, tmp_path):
    assert [fresh(), fresh()] == [(111, False), (111, True)]
    helper = tmp_path / "far/helper.py"
    helper.write_text(helper.read_text().replace("1", "2"))
    assert fresh() == (112, False)
    (tmp_path / "far/constants.py").write_text("STEP = 20")
    assert [fresh(), fresh()] == [(122, False), (122, True)]


def test_a_row_operation_registered_from_another_folder_is_covered(run, tmp_path):
    (tmp_path / "far").mkdir()
    (tmp_path / "later.py").unlink()
    for answer in "2", "3":
        (tmp_path / "far/later.py").write_text(FILES["later.py"].replace("2", answer))
        assert run("from far import later; print(measure(later.Pair(0)))") == [answer.encode()]


def test_each_processor_has_its_own_cache(fresh, tmp_path, monkeypatch):
    fresh()
    codegen = numba.core.registry.cpu_target.target_context.codegen()
    system, _processor, features = codegen.magic_tuple()
    monkeypatch.setattr(type(codegen), "magic_tuple", lambda self: (system, "another", features))
    assert fresh() == (111, False)
    assert len(list((tmp_path / "cache").rglob("*.nbi"))) == 2


def flipped(data):
    at = data.index(b"ELF") + 200 if b"ELF" in data else len(data) // 3
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-40], flipped])
def test_a_damaged_cache_is_made_again(fresh, tmp_path, suffix, damage):
    fresh()
    (file,) = (tmp_path / "cache").rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert [fresh(), fresh()] == [(111, False), (111, True)]


def test_a_cache_that_cannot_be_written_is_done_without(fresh, tmp_path):
    fresh()
    (index,) = (tmp_path / "cache").rglob("*.nbi")
    index.unlink()
    index.mkdir()  # unlike a permission, this stops even root
    assert [fresh(), fresh()] == [(111, False), (111, False)]


def test_no_folder_for_a_cache_is_no_fault(fresh, monkeypatch):
    monkeypatch.setattr(code_cache._CheckedCode, "_locator_classes", [])
    assert [fresh(), fresh()] == [(111, False), (111, False)]


def test_numba_can_be_switched_off(run):
    code = (
        "import novikoff, numpy; from novikoff.fitting import *;"
        "X = numpy.random.default_rng(0).integers(-9, 9, (300, 5)); y = X.sum(axis=1) > 0;"
        "print(measure(0.5), fit(Problem.of(X, y), Options(order='cyclic')).training_errors)"
    )
    assert run(code, NUMBA_DISABLE_JIT="1") == [b"1", b"0"]


@jit.compiled
def every_instruction(values, counts, out):
    prefetch(values, 1)
    store(out, 1, add_scaled(add_scaled(zeros(), load_first(values, 2, 3), 2.0), zeros(), 1.0))
    result = like(0.5, counts)
    for j in every(4):
        result += smaller(values[j], 2.0) + either(values[j] > 1, larger(values[j], 2.5), 10.0)
    return total(result)


def test_each_instruction_compiles_to_what_its_python_says():
    results = []
    for function in every_instruction, every_instruction.py_func:
        values, counts, out = np.arange(6.0), np.array([4, 5]), np.full(WIDTH + 2, -1.0)
        results.append((function(values, counts, out), counts.tolist(), out.tolist()))
    expected = 30.5, [4, 5], [-1, 4, 6, 8, *[0] * (WIDTH - 3), -1]
    assert results == [expected, expected]


def test_kernels_are_compiled_without_reference_counts():
    def first(array):
        return array[1:][0]

    for options, counted in (jit.OPTIONS, False), ({}, True):
        compiled = numba.njit(**options)(first)
        assert compiled(np.arange(3)) == 1
        assert ("NRT_decref" in compiled.inspect_llvm(compiled.signatures[0])) == counted
