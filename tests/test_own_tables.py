"""Each object launches from its own table of kernels, whichever compiler made its host code."""

from pathlib import Path

import pytest

from support import SOURCES, SYCL, TESTS, archive, caller, cxx, output_of, run, write

# Release 0.3.0 made these, with DPC++ as the host compiler. Their tables have one symbol.
FIRST, SECOND = (TESTS / f"stored/dpcpp-host-{name}.o" for name in ("first", "second"))


def test_a_file_on_dpcpp_and_one_that_falls_back_keep_their_kernels():
    write({"only_clang.hpp": "inline int one() { return __builtin_elementwise_abs(-1); }"})
    routes = {"a": ["-fsycl-host-compiler=icpx"], "b": ["-include", "only_clang.hpp"]}
    for result, (name, route) in enumerate(routes.items(), 1):
        macros = [f"-DKERNEL_FUNCTION={name}", f"-DKERNEL_RESULT={result}"]
        cxx(*SYCL, *route, *macros, "-c", SOURCES / "kernel.cpp", "-o", f"{name}.o")
        assert "DPC++" in run("readelf", "-p", ".comment", f"{name}.o").stdout
    cxx(caller("a", "b"), "a.o", "b.o")
    assert output_of("a.out") == "1 2"


@pytest.mark.parametrize(
    "words",
    [
        [FIRST, SECOND],
        ["-L.", "-lboth", "-Wl,--gc-sections"],
        ["-Wl,--whole-archive,thin.a,--no-whole-archive"],
        ["joined.o"],
    ],
    ids=["objects", "an archive", "a thin archive", "a partial link"],
)
def test_stored_objects_whose_tables_have_one_symbol_are_mended(built, words):
    before = Path(archive("libboth.a", FIRST, SECOND)).read_bytes()
    archive("thin.a", FIRST, SECOND, flags="rcsT")
    run("ld", "-r", FIRST, SECOND, "-o", "joined.o")
    cxx(caller("first", "second", "three"), *words, built("three"))
    assert output_of("a.out") == "1 2 3"
    assert Path("libboth.a").read_bytes() == before


def test_they_are_mended_in_shared_libraries_too():
    libraries = [Path(f"lib{path.stem}.so").absolute() for path in (FIRST, SECOND)]
    for stored, library in zip((FIRST, SECOND), libraries, strict=True):
        cxx("-shared", stored, "-o", library)
    cxx(caller("first", "second"), *libraries)
    assert output_of("a.out") == "1 2"


def test_one_that_only_a_linker_script_names_is_refused():
    write({"inputs.ld": f"INPUT({FIRST} {SECOND})"})
    said = cxx(caller("first", "second"), "inputs.ld", ok=False).stderr
    assert "Name it on the command line" in said
