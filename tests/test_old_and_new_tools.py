"""The oldest and the newest host compilers and binutils that sycl-tool supports."""

import os
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from sycl_tool.formats import dwarf, dwarf_types
from sycl_tool.formats.elf import Elf
from sycl_tool.formats.view import View

from support import (
    FUNCTION,
    NO_CACHE,
    SOURCES,
    STRICT,
    TOOLS,
    archive,
    cxx,
    host_compiler_of,
    need,
    output_of,
    run,
    script,
    write,
)

GXX = "bin/x86_64-conda-linux-gnu-g++"


def oldest():
    """GCC 8, with the assembler, the linker and the other tools of binutils 2.31."""
    tools = Path("old tools")
    tools.mkdir()
    for path in Path(need(TOOLS / "binutils-2.31/bin")).glob("x86_64-conda-linux-gnu-*"):
        (tools / path.name.removeprefix("x86_64-conda-linux-gnu-")).symlink_to(path)
    return script("g++8", f'exec {need(TOOLS / "gcc-8" / GXX)} -B"{tools.absolute()}" "$@"')


COMPILERS = {
    "GCC 8": oldest,
    "the system's": lambda: "g++",
    "GCC 16": lambda: need(TOOLS / "gcc-16" / GXX),
    "clang": lambda: need("clang++-19"),
}


@pytest.mark.parametrize(("name", "version"), [("GCC 8", "8.5.0"), ("GCC 16", "16.")])
def test_kernels_stay_and_link_out_of_an_archive(name, version):
    env = {"SYCL_TOOL_HOST_COMPILER": COMPILERS[name](), **STRICT, **NO_CACHE}
    cxx("-fsycl", "-O1", "-c", SOURCES / "features.cpp", env=env)
    assert host_compiler_of("features.o").startswith(version)
    archive("libfeatures.a", "features.o")
    cxx("-L.", "-lfeatures", env=env)
    assert output_of("a.out") == "ok"


def test_a_plain_link_works_with_the_oldest_linker():
    write({"main.cpp": "int main() {}"})
    cxx("main.cpp", "-lm", env={"SYCL_TOOL_HOST_COMPILER": oldest()})
    run("./a.out")


def test_doctor_refuses_binutils_that_are_too_old():
    Path("old").mkdir()
    script("old/ld", "echo 'GNU ld version 2.27-44.base.el7'")
    wrapper = script("wrapper", f'exec g++ -B{Path("old").absolute()} "$@"')
    said = run("sycl-tool", "doctor", env={"SYCL_TOOL_HOST_COMPILER": wrapper}, ok=False).said
    assert "ld of binutils 2.27 is too old: sycl-tool needs 2.30" in said


TYPES = """
#include <cstddef>
struct __attribute__((packed)) Packed { unsigned a : 4, b : 30; short c; long d : 61; };
struct Bits { char a; int b : 3; long c : 40; };
struct Derived : Bits { double values[3][2]; Packed packed; };
Derived object;
"""


def by_pyelftools(path):
    """Returns each member's offset in bits, and the base names of the source files."""
    with open(path, "rb") as file:
        info = ELFFile(file).get_dwarf_info()
        unit = next(info.iter_CUs())
        offsets = {}
        for entry in unit.iter_DIEs():
            values = {str(name)[6:]: one.value for name, one in entry.attributes.items()}
            if entry.tag == "DW_TAG_member" and "DW_AT_name" in entry.get_parent().attributes:
                offset = values.get("data_bit_offset", 8 * values.get("data_member_location", 0))
                if "bit_offset" in values:
                    above = values["bit_offset"] - 2**64 * (values["bit_offset"] > 2**63)
                    offset += 8 * values["byte_size"] - above - values["bit_size"]
                owner = entry.get_parent().attributes["DW_AT_name"].value.decode()
                offsets[owner, values["name"].decode()] = offset
        rows = info.line_program_for_CU(unit)["file_entry"]
        return offsets, {os.path.basename(row.name.decode()) for row in rows}


def by_our_reader(path, split=None):
    elf, dwo = (name and Elf(View.of_file(name)) for name in (path, split))
    found = dwarf_types.classes(elf, dwo, {"Packed", "Bits", "Derived"}, (), local=False)
    offsets = {(t.name, part.name): part.bit_offset for t in found for part in t.parts if part.name}
    return offsets, {os.path.basename(name) for name in dwarf.source_files(elf) if name}


@pytest.mark.parametrize("name", COMPILERS)
def test_our_readers_agree_with_pyelftools(name):
    compiler = COMPILERS[name]()
    write({"t.cpp": TYPES})
    for version in ("-gdwarf-4", "-gdwarf-5"):
        run(compiler, version, "-c", "t.cpp")
        offsets, sources = by_pyelftools("t.o")
        offsets = {key: value for key, value in offsets.items() if key[0][0].isupper()}
        assert (len(offsets), by_our_reader("t.o")) == (9, (offsets, sources))
        with open("t.o", "rb") as file:
            theirs = [s.name for s in ELFFile(file).get_section_by_name(".symtab").iter_symbols()]
        assert [s.name for s in Elf(View.of_file("t.o")).symbols()] == list(filter(None, theirs))

        run(compiler, version, "-c", "t.cpp", "-o", "z.o")
        run("objcopy", "--compress-debug-sections=zlib", "z.o")
        assert by_our_reader("z.o") == (offsets, sources)
        run(compiler, version, "-gsplit-dwarf", "-c", "t.cpp", "-o", "s.o")
        assert by_our_reader("s.o", "s.dwo")[0] == offsets


def test_the_server_of_sccache_outlasts_the_compile_that_started_it():
    sccache = need(TOOLS / "gcc-16/bin/sccache")
    env = {"SCCACHE_DIR": Path.cwd() / "store", "SCCACHE_SERVER_UDS": Path.cwd() / "socket"}
    env["SCCACHE_IDLE_TIMEOUT"] = 60
    write({"f.cpp": FUNCTION, "c.c": "int c;"})
    try:
        cxx("-fsycl", "-c", "f.cpp", env={**env, "SYCL_TOOL_HOST_COMPILER": f"{sccache} g++"})
        run(sccache, "gcc", "-c", "c.c", env=env)
    finally:
        run(sccache, "--stop-server", env=env, ok=None)
