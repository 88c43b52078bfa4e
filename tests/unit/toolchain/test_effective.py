"""What the host compiler ends up with, on what g++ and clang++ said."""

import pytest

from sycl_tool.cmdline.command import words_of
from sycl_tool.toolchain import effective

from support import RECORDED


@pytest.mark.parametrize("name", ["gcc", "clang"])
def test_hidden_macros_and_options_show(name):
    found = effective.read((RECORDED / f"hosts/{name}.txt").read_text())
    assert [(o.name, o.value) for o in found.preprocessor] == [("-D", "HIDDEN=1"), ("-U", "OTHER")]
    assert {"-O2", "-funsigned-char"} <= set(words_of(found.code))


def test_other_text_is_not_taken_for_no_options():
    assert effective.read(' "/bin/cc1" /dev/null\n') is None
