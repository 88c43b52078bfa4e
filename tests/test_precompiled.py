"""A precompiled header holds what a source really begins with, and changes nothing but time."""

import os
import resource
import shutil
from pathlib import Path

import pytest

from support import (
    NO_CACHE,
    SOURCES,
    STRICT,
    SYCL,
    TOOLCHAIN,
    build_and_run,
    caller,
    cxx,
    kernel_source,
    need,
    output_of,
    report,
    run,
    write,
)

# A small part of SYCL, which is quick to precompile.
LIGHT = "#include <sycl/detail/kernel_desc.hpp>\n"
OWN_CACHE = {"SYCL_TOOL_CACHE_DIR": "cache", **STRICT}


def compiled(*arguments, env=OWN_CACHE, **options):
    """Returns the passes that have read a precompiled header."""
    said = cxx("-fsycl", "-c", *arguments, env={"SYCL_TOOL_VERBOSE": "on", **env}, **options).stderr
    marks = {"device": "-include-pch", "host": "-include "}
    lines = [line for line in said.splitlines() if "/v1/headers/" in line and " -E " not in line]
    lines = [line for line in lines if "c++-header" not in line]
    return {
        side
        for side, mark in marks.items()
        if any(mark in line and (side == "device") == ("is-device" in line) for line in lines)
    }


def warmed(*arguments, **options):
    """Compiles with the cache off and three times with it on. All give one object."""
    compiled(*arguments, "-o", "off.o", env=STRICT | NO_CACHE)
    for _ in range(3):
        passes = compiled(*arguments, "-o", "on.o", **options)
        assert Path("on.o").read_bytes() == Path("off.o").read_bytes()
    return passes


def record_of(output):
    (entry,) = (c for c in report(env=OWN_CACHE)["compiles"] if c["output"].endswith(output))
    return entry


def reason_for(output):
    return record_of(output)["not_precompiled"]


@pytest.mark.parametrize(
    ("before", "passes"),
    [
        ("#include <unistd.h>", "device host"),
        ("#define _XOPEN_SOURCE 700\n#define __STDC_CONSTANT_MACROS", "device host"),
        ('#include "config.h"\n#include "types.hpp"', "device host"),
        ("namespace own { template <class T> T abs(T x) { return x < 0 ? -x : x; } }", "device"),
    ],
    ids=["a POSIX header", "macros", "own headers", "an own abs"],
)
def test_what_comes_before_sycl_is_precompiled_with_it(before, passes):
    write({"include/config.h": "#define WIDTH 4", "src/types.hpp": "#pragma once\nstruct T;"})
    write({"src/k.cpp": f"{before}\n{LIGHT}SYCL_EXTERNAL const char *f() {{ return __FILE__; }}"})
    assert warmed("-Iinclude", "src/k.cpp") == set(passes.split())


@pytest.mark.parametrize(
    "before",
    [
        "#include <cstdlib>\nstatic_assert(sizeof(::abs(1.5)) == sizeof(int));",
        "#ifdef INT32_MAX\n#error moved\n#endif",
        "#ifndef __SYCL_EXPORT\n#define IS_EARLY\n#endif",
        '#include "early.hpp"',
    ],
    ids=["an overload", "an error", "a branch", "in a header"],
)
def test_no_header_is_moved_ahead_of_what_comes_before_it(before):
    early = "#ifdef __SYCL_EXPORT\n#error moved\n#endif\n#define IS_EARLY\n"
    check = (
        "#ifndef IS_EARLY\n#error moved\n#endif\n" if "EARLY" in before or "early" in before else ""
    )
    later = f"{LIGHT}#include <math.h>\n#include <cstdint>\n{check}SYCL_EXTERNAL void f() {{}}"
    write({"early.hpp": early, "k.cpp": f"{before}\n{later}"})
    warmed("k.cpp")


ASSUMES = "template <class T> T f(T n) { __builtin_assume(n); return n; }\ntemplate int f(int);"
WIDTH = "#pragma once\n#if {}\nusing real = double;\n#else\nusing real = float;\n#endif\n"


@pytest.mark.parametrize(
    ("before", "header", "options"),
    [
        ("", WIDTH.format("WIDE"), "-include config.h -include own.h"),
        ("#define WIDE\n#define IS_WIDE defined(WIDE)", WIDTH.format("IS_WIDE"), ""),
        (
            '#include "flag.h"',
            "#define IS(a, b) defined(a##b)\n" + WIDTH.format("IS(USE_, WIDE)"),
            "",
        ),
        ("", "#pragma once\nusing real = double;\n#pragma pack(push, 1)", ""),
        ("", "#pragma once\nusing real = double;\n#pragma GCC visibility push(hidden)", ""),
        ("", f"#pragma once\n{ASSUMES}\nusing real = double;", ""),
    ],
    ids=["forced includes", "a flag in a macro", "a pasted flag", "packing", "visibility", "hint"],
)
def test_a_header_means_the_same_when_it_is_precompiled(before, header, options):
    write({"config.h": "#define WIDE 1", "flag.h": "#ifndef USE_WIDE\n#define USE_WIDE\n#endif"})
    code = "struct S { char c; real r; };\nint size() { return sizeof(S); }"
    write({"own.h": header, "k.cpp": f'{before}\n#include "own.h"\n{LIGHT}{code}'})
    warmed(*options.split(), "-w", "k.cpp")


def test_a_clang_host_emits_templates_in_the_same_order_from_a_precompiled_header():
    code = """template <int N> int id() { return N; }
    template <int N> inline int value = id<N>();
    inline int first() { return value<1>; }"""
    write({"own.h": f"#pragma once\n{LIGHT}{code}"})
    write({"k.cpp": '#include "own.h"\nint own = id<3>();\nint f() { return value<2> + first(); }'})
    warmed(f"-fsycl-host-compiler={need('clang++-19')}", "k.cpp")
    assert reason_for("on.o") is None


def test_warnings_are_those_of_the_text_and_a_true_one_keeps_the_header():
    def function(name, inner):
        return f"template <class T> bool {name}(T a, unsigned b) {{ {inner} }}\n"

    hushed = function("hushed", "T unused; return a + b;")
    pragmas = ("push", 'ignored "-Wunused-variable"', "pop")
    push, ignore, pop = (f"#pragma GCC diagnostic {words}\n" for words in pragmas)
    loud = function("loud", "return a < b;")
    write({"own.h": f"#pragma once\n{LIGHT}{push}{ignore}{hushed}{pop}{loud}"})
    write(
        {
            f"{n}.cpp": f'#include "own.h"\nbool f() {{ return {n}(1, 2); }}'
            for n in ("loud", "hushed")
        }
    )
    assert "host" in warmed("-Wall", "loud.cpp")
    said = cxx("-fsycl", "-Wall", "-c", "loud.cpp", "hushed.cpp", env=OWN_CACHE).stderr
    assert reason_for("loud.o") is None
    assert "-Wsign-compare" in said
    assert "-Wunused-variable" not in said
    assert "__sycl_tool" not in said


def test_a_header_that_appears_beside_the_search_path_is_seen():
    later = '#if __has_include("../local.h") && !__SYCL_DEVICE_ONLY__\n#error it is seen\n#endif'
    write({"include/own.h": f"#pragma once\n{LIGHT}int f();\n{later}", "k.cpp": "#include <own.h>"})
    warmed("-Iinclude", "k.cpp")
    write({"local.h": ""})
    assert "it is seen" in cxx("-fsycl", "-Iinclude", "-c", "k.cpp", env=OWN_CACHE, ok=False).stderr


def test_code_before_sycl_computes_what_its_order_means():
    source = """#include <cstdio>
#include <cstdlib>
inline double size(double d) { return ::abs(d); }
namespace own {
using namespace std;
inline double clamp(double x, double top, double low) { return x > top ? top : x < low ? low : x; }
inline int digit(int x) { return clamp(x, 9, 1); }
}
#include "probe.hpp"
int main(int count, char **) {
  int on_device = result_of([](auto &q, int *out) {
    q.single_task([=] { *out = ON_DEVICE(own::digit(5)); });
  });
  printf("%g %d %d", size(-1.5 * count), own::digit(5), on_device);
}"""
    write({"main.cpp": source})
    assert build_and_run("main.cpp", "-w", env=STRICT)[0] == "1 5 5"


def test_files_with_their_own_header_first_share_the_common_one():
    write(
        {"common.hpp": f"#pragma once\n{LIGHT}template <class T> T twice(T n) {{ return 2 * n; }}"}
    )
    found = []
    for name in "abc":
        guard = f"#ifndef {name.upper()}_HPP\n#define {name.upper()}_HPP\n"
        write({f"{name}.hpp": f'{guard}#include "common.hpp"\nSYCL_EXTERNAL int {name}();\n#endif'})
        write({f"{name}.cpp": f'#include "{name}.hpp"\nint {name}() {{ return twice(1); }}'})
        found.append(compiled("-MMD", f"{name}.cpp"))
    assert (found[0], found[2]) == (set(), {"device", "host"})
    assert {"c.hpp", "common.hpp"} <= set(Path("c.d").read_text().split())
    assert reason_for("a.o")["id"] == "first-use"


def test_globals_constants_and_kernels_of_a_common_header_work():
    """The header's own initializer uses the global, which must be registered by then."""
    common = """#pragma once
#include "core_probe.hpp"
#include <sycl/ext/oneapi/device_global/device_global.hpp>
#include <sycl/kernel_bundle.hpp>
#include <sycl/specialization_id.hpp>
inline sycl::ext::oneapi::experimental::device_global<int> total;
inline sycl::queue early;
inline const int two = 2, start = (early.copy(&two, total).wait(), 0);
inline constexpr sycl::specialization_id<int> step(3);
inline void add(sycl::queue &q, int *out) {
  q.submit([&](sycl::handler &h) {
    h.set_specialization_constant<step>(20);
    h.single_task([=](sycl::kernel_handler k) {
      *out = ON_DEVICE(total += k.get_specialization_constant<step>());
    });
  }).wait();
}"""
    body = (
        'extern "C" int both() { return result_of([](auto &q, int *o) { add(q, o); add(q, o); }); }'
    )
    write({"common.hpp": common, "k.cpp": f'#include "common.hpp"\n{body}'})
    passes = [compiled(*SYCL, "k.cpp", "-o", name) for name in ("text.o", "k.o")]
    assert passes == [set(), {"device", "host"}]
    assert Path("k.o").read_bytes() == Path("text.o").read_bytes()
    steps = [step["name"] for step in record_of("k.o")["steps"]]
    assert (steps.count("footer"), steps.count("host pass")) == (1, 1)
    # No word shows that this file has a variable of its own, so the header's footer is not enough.
    hidden = """static decltype(total) own;
    extern "C" int hidden() { return result_of([](sycl::queue &q, int *out) {
      q.copy(&two, own).wait();
      q.single_task([=] { *out = ON_DEVICE(own + 1); });
    }); }"""
    write({"hidden.cpp": f'#include "common.hpp"\n{hidden}'})
    assert compiled(*SYCL, "hidden.cpp") == {"device", "host"}
    cxx(caller("both", "hidden"), "k.o", "hidden.o")
    assert output_of("a.out") == "42 3"


def test_a_broken_rule_for_device_code_is_found_with_a_warm_cache():
    write({"own.hpp": "#pragma once\nstatic int count;\ninline int next() { return count; }"})
    write({"k.cpp": f'#include "own.hpp"\n{LIGHT}SYCL_EXTERNAL int f() {{ return 0; }}'})
    warmed("k.cpp")
    write({"k.cpp": f'#include "own.hpp"\n{LIGHT}SYCL_EXTERNAL int f() {{ return next(); }}'})
    assert "non-const static" in cxx("-fsycl", "-c", "k.cpp", env=OWN_CACHE, ok=False).stderr


def test_an_edited_or_shadowed_header_is_never_missed():
    write({"k.cpp": f"#include <value.h>\n{LIGHT}static_assert(value == WANTED);"})

    def check(folder, value):
        write({f"{folder}/value.h": f"#pragma once\nenum {{ value = {value} }};"})
        os.utime(f"{folder}/value.h", (1, 1))
        return compiled("-Ifirst", "-Isecond", f"-DWANTED={value}", "k.cpp")

    assert [check("second", 1) for _ in range(2)] == [set(), {"device", "host"}]
    assert check("second", 2) == set()
    assert reason_for("k.o")["id"] == "header-edited"
    assert check("first", 3) == set()


def test_a_macro_that_another_names_is_part_of_the_header():
    write({"own.hpp": "#pragma once\nenum { chosen = OUTER };"})
    write({"k.cpp": f'#include "own.hpp"\n{LIGHT}static_assert(chosen == CHOICE);'})
    found = [bool(compiled(f"-DCHOICE={n}", "-DOUTER=CHOICE", "k.cpp")) for n in (1, 1, 0)]
    assert found == [False, True, False]


@pytest.mark.parametrize("is_noticed", [True, False], ids=["by its checksum", "by the compiler"])
def test_a_damaged_header_is_passed_over(is_noticed):
    write({"k.cpp": f"{LIGHT}SYCL_EXTERNAL int f() {{ return 1; }}"})
    assert warmed("k.cpp") == {"device", "host"}
    for header in Path("cache/v1/headers").glob("*/*.gch"):
        header.write_bytes(b"junk".ljust(header.stat().st_size))
        if not is_noticed:
            status, checked = header.stat(), header.with_name("checked")
            numbers = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
            checked.write_text(f"{header.absolute()} {' '.join(map(str, numbers))} 0")
    assert cxx("-fsycl", "-c", "k.cpp", env=OWN_CACHE).said == ""
    assert Path("k.o").read_bytes() == Path("off.o").read_bytes()
    remade = [path.read_bytes()[:4] != b"junk" for path in Path("cache").glob("v1/headers/*/*.gch")]
    assert remade == ([True, True] if is_noticed else [])


def test_a_restored_cache_serves_another_checkout_and_is_never_stale(built):
    env = {"SYCL_TOOL_CACHE_DIR": Path("cache").absolute(), **STRICT}
    for name, value in (("first", 1), ("second", 1), ("third", 2)):
        source = f"#define VALUE {value}\n{LIGHT}static_assert(VALUE == {value});"
        write({f"{name}/k.cpp": source})
    for _ in range(2):
        compiled("k.cpp", env=env, cwd="first")
    cxx(caller("one"), built("one"), env=env)
    os.rename("cache", "saved")
    shutil.copytree("saved", "cache", copy_function=shutil.copy)
    for name in ("second", "third"):
        said = cxx("-fsycl", "-c", "k.cpp", env={**env, "SYCL_TOOL_VERBOSE": "1"}, cwd=name).stderr
        assert ("-include-pch" in said, "# precompile" in said) == (True, False)
    said = cxx("main.o", built("one"), env={**env, "SYCL_TOOL_VERBOSE": "1"}).stderr
    assert ("# device link" in said, output_of("a.out")) == (False, "1")


def test_a_failure_to_precompile_is_not_paid_for_again_under_the_same_limits():
    write({"k.cpp": "#include <string>\n" + LIGHT})

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    def tries(**options):
        env = {"SYCL_TOOL_VERBOSE": "on", **OWN_CACHE}
        said = cxx("-fsycl", "-fsycl-device-only", "k.cpp", env=env, **options).stderr
        return "-emit-pch" in said, "-include-pch" in said

    assert [tries(preexec_fn=small_files)[0] for _ in range(3)] == [False, True, False]
    assert tries() == (True, True)


def test_cmakes_own_precompiled_headers_serve_both_passes():
    lists = """cmake_minimum_required(VERSION 3.25)
    project(p CXX)
    add_library(k a.cpp b.cpp c.cpp)
    add_sycl_to_target(TARGET k)
    target_precompile_headers(k PRIVATE <vector> common.hpp)"""
    write({"CMakeLists.txt": lists, "common.hpp": f"#pragma once\n{LIGHT}enum {{ ONE = 1 }};"})
    write({f"{name}.cpp": f"SYCL_EXTERNAL int {name}() {{ return ONE; }}" for name in "abc"})
    run(
        "cmake",
        "-B",
        "b",
        "-G",
        "Ninja",
        TOOLCHAIN,
        env={"SYCL_TOOL_CACHE_DIR": Path("cache").absolute()},
    )
    run("ninja", "-C", "b", "-j1")
    reasons = [
        entry["not_precompiled"]
        for entry in report("b")["compiles"]
        if entry["source"].endswith(".cpp")
    ]
    assert reasons.count(None) >= 2


def test_a_whole_kernel_is_the_same_with_the_cache_on_and_off(built):
    built("one"), built("asks")
    write({"k.cpp": kernel_source("one", 1)})
    words = ["-fPIC", f"-I{SOURCES}", "-DANOTHER=1", "k.cpp"]
    assert warmed(*words, env=STRICT) == {"device", "host"}


def test_a_header_that_launches_a_kernel_is_precompiled():
    """Under this macro, which Kokkos sets, SYCL's own header launches one."""
    write({"k.cpp": "#define SYCL_FALLBACK_ASSERT 1\n" + kernel_source("one", 1)})
    passes = [compiled(*SYCL, "k.cpp", "-o", name) for name in ("text.o", "on.o")]
    assert passes == [set(), {"device", "host"}]
    assert Path("on.o").read_bytes() == Path("text.o").read_bytes()
    cxx(caller("one"), "on.o")
    assert output_of("a.out") == "1"


@pytest.mark.parametrize(("options", "passes"), [([], "device host"), (["-Dmin=7"], "")])
def test_a_pushed_macro_stands_in_the_way_only_if_it_is_defined(options, passes):
    """The standard headers undefine `min`."""
    pushed = f'#pragma push_macro("min")\n#include <algorithm>\n{LIGHT}#pragma pop_macro("min")\n'
    write({"k.cpp": pushed + "SYCL_EXTERNAL int f() { return 0\n#ifdef min\n+ min\n#endif\n; }"})
    assert warmed(*options, "k.cpp") == set(passes.split())
