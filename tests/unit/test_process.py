"""A program that is no longer wanted leaves nothing running."""

import os
import select
from pathlib import Path

import pytest

from sycl_tool import process


def test_a_program_that_stays_wanted_gives_all_its_output():
    result = process.run(["sh", "-c", "echo a; sleep 0.1; echo b; exit 3"], unless=lambda: False)
    assert (result.code, result.stdout) == (3, b"a\nb\n")


def test_an_abandoned_program_is_killed_with_its_children():
    reader, writer = os.pipe()
    os.set_inheritable(writer, True)
    with pytest.raises(process.AbandonedError):
        process.run(["sh", "-c", "sleep 60 & touch started; wait"], unless=Path("started").exists)
    os.close(writer)
    # The pipe ends when the last process that holds it does.
    assert select.select([reader], [], [], 10)[0]
    assert os.read(reader, 1) == b""
