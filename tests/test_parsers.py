"""Parsers refuse damage with a message, and never crash."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sycl_tool.dpcpp.hooks import OVERLAY
from sycl_tool.formats import elf
from sycl_tool.formats.fat import Binary

from parsers import PARSERS, survive
from support import RECORDED, SOURCES, STORED, TESTS, archive, caller, cxx, run, write

MARKED = """#include <sycl_tool/marks.hpp>
struct Kernel { int *out; char flags : 3; struct { float values[2]; } inner; };
static_assert(__sycl_tool::marks<class Name, Kernel>);"""


def sample(name, built):
    bitcode_part = Binary.at(STORED).parts[0].data
    if name == "archive":
        return Path(
            archive("k.a", caller(name="a rather long member name.o"), caller())
        ).read_bytes()
    if name == "program":
        cxx(caller("stored"), STORED, "-s")
        return Path("a.out").read_bytes()
    if name == "parts":
        options = ["-fsycl-device-obj=spirv", "-DDEFINES=f", "-DCALLS=g"]
        cxx("-fsycl", "-c", *options, SOURCES / "function.cpp")
        return Binary.at(Path("function.o")).parts[0].data + bitcode_part + elf.empty_object()
    if name == "offload":
        return Binary.at(built("new")).parts[0].wrapper.whole[:200].ljust(8000, b"\0") * 2
    if name == "launches":
        write({"k.cpp": MARKED})
        run(
            "g++",
            "-g",
            "-D__SYCL_TOOL_HOOK",
            "-D__SYCL_TOOL_OWN_HOST",
            f"-I{OVERLAY}",
            "-c",
            "k.cpp",
        )
        return Path("k.o").read_bytes()
    command = b"-fsycl -x c++ 'a b.cpp' -Wp,-MD,x -Wl,-r --output o -DSYCL_TOOL_JOBS=2 -Xlinker -s"
    output = (RECORDED / "dpcpp-2025.3/layouts.txt").read_bytes() + b"k.cpp:3:9: error: no\n(a)m.o"
    fixed = {"object": STORED.read_bytes(), "bitcode": bitcode_part}
    fixed["syntax tree"] = (RECORDED / "lambdas/clang.json").read_bytes()
    return (fixed | {"command": command, "output": output})[name]


@st.composite
def damaged(draw, intact):
    data, last = bytearray(intact), len(intact) - 1
    # Headers and tables lie at the two ends.
    near = st.integers(0, min(last, 300))
    places = near | near.map(lambda distance: last - distance) | st.integers(0, last)
    copied = near.map(lambda start: intact[start : start + 9])
    junk = st.binary(min_size=1, max_size=1) | st.sampled_from([b"\xff" * 8, b"\0" * 4]) | copied
    for place, written in draw(st.lists(st.tuples(places, junk), min_size=1, max_size=4)):
        data[place : place + len(written)] = written
    is_cut_short = draw(st.integers(0, 4)) == 4
    return bytes(data[: draw(places)] if is_cut_short else data)


@pytest.mark.parametrize("name", PARSERS)
def test_damage_is_read_or_refused_and_never_crashes(name, built):
    intact, results = sample(name, built), []
    original = survive(name, intact)
    assert original is not None

    @settings(max_examples=150)
    @given(st.data())
    def read(choices):
        results.append(survive(name, choices.draw(damaged(intact))))

    read()
    assert any(result != original for result in results)


@pytest.mark.parametrize("path", sorted((TESTS / "fuzz-finds").glob("*")), ids=lambda p: p.name)
def test_what_fuzzing_found_is_refused(path):
    assert survive(path.name.partition("-")[0], path.read_bytes()) is None
