"""What each linker says that it took, on what each one wrote."""

import os

import pytest

from sycl_tool.link import linkers

from support import LINKERS, RECORDED, write


@pytest.mark.parametrize("name", LINKERS)
def test_the_member_that_was_taken_and_not_the_other(name):
    write({"main.o": "", "lib (1).a": ""})
    trace, link_map = (
        (RECORDED / f"linkers/{name}.{kind}").read_text() for kind in ("trace", "map")
    )
    linker = linkers.named(f"/usr/bin/ld.{name}")
    members = [entry for entry in linker.taken(trace, link_map) if entry[1]]
    assert (linker.name, members) == (name, [(os.path.realpath("lib (1).a"), "used.o")])
    assert linkers.behind(trace, linkers.GNU_LD).name == ("mold" if name == "mold" else "bfd")
