"""Parsers refuse damage with a message, and never crash."""

import random
from pathlib import Path

import pytest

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


def mutated(generator, data):
    data = bytearray(data)
    for _ in range(generator.randint(1, 4)):
        # Headers and tables lie at the two ends.
        near = generator.randrange(min(len(data), 300))
        at = generator.choice([near, len(data) - 1 - near, generator.randrange(len(data))])
        junk = generator.choice([generator.randbytes(1), b"\xff" * 8, b"\0" * 4, data[near:][:9]])
        data[at : at + len(junk)] = junk
    return bytes(data[: generator.randrange(len(data))] if generator.random() < 0.2 else data)


@pytest.mark.parametrize("name", PARSERS)
def test_damage_is_read_or_refused_and_never_crashes(name, built):
    generator, intact = random.Random(name), sample(name, built)
    original = survive(name, intact)
    assert original is not None
    results = [survive(name, mutated(generator, intact)) for _ in range(150)]
    assert any(result != original for result in results)


@pytest.mark.parametrize("path", sorted((TESTS / "fuzz-finds").glob("*")), ids=lambda p: p.name)
def test_what_fuzzing_found_is_refused(path):
    assert survive(path.name.partition("-")[0], path.read_bytes()) is None
