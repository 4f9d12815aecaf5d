"""The compiled code's cache, on a small kernel of the tests' own."""

import os
import subprocess
import sys

import pytest

FILES = {
    "operations.py": """
from novikoff.engine.jit import generic

@generic
def size(thing):
    return 1
""",
    "kernels.py": """
from novikoff.engine.jit import kernel
from operations import size

@kernel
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

    def run(code):
        command = [sys.executable, "-c", "from kernels import measure;" + code]
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | settings).split()

    return run


def test_a_row_type_can_be_added_after_the_kernel_has_run(run, tmp_path):
    assert run("print(measure(0.5)); import later; print(measure(later.Pair(0)))") == [b"1", b"2"]
    # With an index each, two processes that compile at once cannot mix the two up.
    assert len(list((tmp_path / "cache").rglob("*.nbi"))) == 2


def test_a_change_in_another_file_is_noticed(run, tmp_path):
    assert run("print(measure(0.5))") == [b"1"]
    (tmp_path / "operations.py").write_text(FILES["operations.py"].replace("1", "7"))
    assert run("print(measure(0.5))") == [b"7"]
