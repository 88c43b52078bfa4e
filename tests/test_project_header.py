"""A precompiled header that the project asks for serves g++'s host pass, and is never stale."""

from pathlib import Path

import pytest

from support import (
    SOURCES,
    STRICT,
    SYCL,
    TOOLCHAIN,
    cxx,
    need,
    output_of,
    report,
    run,
    script,
    write,
)

COMMON = """#ifndef COMMON_HPP
#define COMMON_HPP
#include "probe.hpp"
#include "value.h"
#include <cassert>
inline int launched() {
  assert(value > 0);
  return result_of([](auto &q, int *out) { q.single_task([=] { *out = ON_DEVICE(value); }); });
}
#endif
"""
MAIN = 'int main() { printf("%d %d", value, launched()); }'
FILES = {"pch/common.hpp": COMMON, "pch/value.h": "constexpr int value = 42;"}


def spying():
    """Returns a g++ that lists in the file `read` each precompiled header that it has taken."""
    listing = f"g++ \"$@\" -H -fsyntax-only 2>&1 | grep '^! ' >> {Path.cwd()}/read"
    return script("bin/g++-spy", f'[[ "$*" == *"main.cpp -c "* ]] && {listing}\nexec g++ "$@"')


def taken():
    names = [Path(line).name for line in Path("read").read_text().splitlines()]
    Path("read").unlink()
    return names


@pytest.mark.parametrize("options", ["-g -fpch-preprocess", "-O2 -flto"])
def test_an_explicit_gch_is_read_until_its_text_changes(options):
    write({**FILES, "main.cpp": f'#include "pch/common.hpp"\n{MAIN}'})
    words = [*SYCL, f"-fsycl-host-compiler={spying()}", "-MMD", *options.split()]
    cxx(*words, "-x", "c++-header", "pch/common.hpp", "-o", "pch/common.hpp.gch")
    assert "pch/value.h" in Path("pch/common.hpp.d").read_text()
    for value, wanted in ((42, ["common.hpp.gch"]), (7, [])):
        write({"pch/value.h": f"constexpr int value = {value};"})
        assert cxx(*words, "-c", "main.cpp", env=STRICT).said == ""
        cxx("main.o")
        assert (output_of("a.out"), taken()) == (f"{value} {value}", wanted)
        assert "pch/value.h" in Path("main.d").read_text()


def test_cmakes_serves_a_file_with_a_kernel():
    lists = f"""cmake_minimum_required(VERSION 3.25)
    project(p CXX)
    add_executable(app main.cpp)
    add_sycl_to_target(TARGET app)
    target_include_directories(app PRIVATE {SOURCES})
    target_precompile_headers(app PRIVATE <vector> pch/common.hpp)"""
    write({**FILES, "CMakeLists.txt": lists, "main.cpp": MAIN})
    run(
        "cmake", "-B", "b", "-G", "Ninja", TOOLCHAIN, f"-DCMAKE_CXX_COMPILER={spying()}", env=STRICT
    )
    assert "warning" not in run("ninja", "-C", "b").said
    assert (output_of("b/app"), taken()) == ("42 42", ["cmake_pch.hxx.gch"])


@pytest.mark.parametrize("host", ["g++", "clang++-19"])
def test_a_header_that_is_found_only_in_its_precompiled_form(host):
    """These are Meson's commands."""
    is_gcc = host == "g++"
    write({**FILES, "main.cpp": MAIN, "private/empty": ""})
    words = [*SYCL, f"-fsycl-host-compiler={spying() if is_gcc else need(host)}", "-Iprivate"]
    made = "private/common.hpp.gch" if is_gcc else "private/common.hpp.pch"
    cxx(*words, "-c", "pch/common.hpp", "-o", made)
    using = ["-fpch-preprocess", "-include", "common.hpp"] if is_gcc else ["-include-pch", made]
    cxx(*words, *using, "-c", "main.cpp", env=STRICT)
    cxx("main.o")
    assert output_of("a.out") == "42 42"
    assert not is_gcc or taken() == ["common.hpp.gch"]


def test_the_report_names_the_header_that_would_save_most():
    write({"heavy.hpp": "#include <sycl/sycl.hpp>\n#include <regex>", "light.hpp": "int light();"})
    write({"once.hpp": "#include <random>\n#include <future>\n#include <filesystem>"})
    shared = '#include "heavy.hpp"\n#include "light.hpp"\n'
    write({"a.cpp": shared, "b.cpp": f'{shared}#include "once.hpp"'})
    cxx(*SYCL, "-c", "a.cpp", "b.cpp")
    assert report()["best_header"]["path"] == str(Path("heavy.hpp").absolute())
    assert "heavy.hpp: 2 files read it" in run("sycl-tool", "report").stdout
