"""The toolchain's precompiled header changes nothing but time, and holds no line of the user's."""

import os
import resource
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support import (
    NO_CACHE,
    STRICT,
    SYCL,
    build_and_run,
    caller,
    cxx,
    kernel_source,
    need,
    output_of,
    record_of,
    script,
    steps_of,
    write,
)

INCLUDE = "#include <sycl/sycl.hpp>\n"
OWN_CACHE = {"SYCL_TOOL_CACHE_DIR": "cache", **STRICT}


def compiled(source, *options, env=STRICT, **more):
    """Returns the id of the reason for which a pass had no precompiled header, or None."""
    cxx(*SYCL, *options, "-c", source, "-o", "on.o", env=env, **more)
    reason = record_of("on.o", **more)["not_precompiled"]
    return reason and reason["id"]


def warmed(source, *options):
    """Compiles with the cache off, and with it on until it is warm. All give one object."""
    said = cxx(*SYCL, *options, "-MD", "-c", source, "-o", "on.o", env=STRICT | NO_CACHE).said
    wanted = Path("on.o").read_bytes(), Path("on.d").read_text()
    for _ in range(40):
        reason = compiled(source, *options, "-MD")
        assert (Path("on.o").read_bytes(), Path("on.d").read_text()) == wanted
        if reason not in ("first-use", "being-made"):
            break
    assert cxx(*SYCL, *options, "-c", source, "-o", "on.o", env=STRICT).said == said
    return reason


@pytest.mark.parametrize(
    "before",
    [
        "#include <unistd.h>\n#include <regex>\n#include <complex>",
        '#include <map>\n#ifndef OWN_H\n#define OWN_H\n#include "config.h"\n#endif',
        "#include <ciso646>\n#if _GLIBCXX_RELEASE < 7\n#error old\n#endif",
    ],
    ids=["standard headers", "own macros", "a test of what is settled"],
)
def test_macros_and_standard_headers_may_stand_before_sycl(before):
    write({"config.h": "#pragma once\n#define OWN_WIDTH 4"})
    write({"k.cpp": f"{before}\n{kernel_source('one', 1)}const char *file = __FILE__;"})
    assert warmed("k.cpp") is None


@pytest.mark.parametrize(
    ("before", "reason"),
    [
        ("#include <cstdlib>\nstatic_assert(sizeof(::abs(1.5)) == 4);", "code-before-sycl"),
        ("#pragma GCC visibility push(default)", "code-before-sycl"),
        ("#ifdef INT32_MAX\n#error moved\n#endif", "order-matters"),
        ("#ifndef __SYCL_EXPORT\n#define IS_EARLY\n#endif", "order-matters"),
        ("#define IS(a) defined(a)\n#if !IS(EOF)\n#define IS_EARLY\n#endif", "order-matters"),
        ("#include <vector>\n#define _GLIBCXX_ASSERTIONS", "order-matters"),
    ],
    ids=["an overload", "a pragma", "an error", "a branch", "through a macro", "a late macro"],
)
def test_no_header_is_moved_ahead_of_what_it_could_change(before, reason):
    check = "#ifndef IS_EARLY\n#error moved\n#endif\n" if "EARLY" in before else ""
    write({"k.cpp": f"{before}\n{INCLUDE}{check}"})
    assert compiled("k.cpp") == reason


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


def test_a_folder_of_the_users_that_shadows_a_standard_header_is_seen():
    write({"k.cpp": f"{INCLUDE}#if SHADOWED != WANTED\n#error missed\n#endif"})
    assert warmed("k.cpp", "-Iinclude", "-DWANTED=0") is None
    write({"include/optional": "#include_next <optional>\n#define SHADOWED 1"})
    assert compiled("k.cpp", "-Iinclude", "-DWANTED=1") == "code-before-sycl"


def test_a_macro_that_sycl_tests_gets_a_header_of_its_own():
    """Under this one, which Kokkos sets, SYCL's own header launches a kernel."""
    write({"k.cpp": "#define SYCL_FALLBACK_ASSERT 1\n" + kernel_source("one", 1)})
    assert warmed("k.cpp") is None
    cxx(caller("one"), "on.o")
    assert (output_of("a.out"), b"AssertInfoCopier" in Path("on.o").read_bytes()) == ("1", True)


def test_a_clang_host_gets_the_same_object():
    write({"k.cpp": kernel_source("one", 1)})
    assert warmed("k.cpp", "-O2", f"-fsycl-host-compiler={need('clang++-19')}") is None


def test_a_header_is_made_once_for_a_second_file_and_outlasts_a_restore_and_damage():
    write(
        {
            f"{name}.cpp": f"#define {name.upper()}_H\n{INCLUDE}int {name};"
            for name in ("aa", "bb", "cc", "dd")
        }
    )
    assert [compiled("aa.cpp", env=OWN_CACHE) for _ in range(2)] == ["first-use"] * 2
    made = Path("on.o").read_bytes()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda n: cxx(*SYCL, "-c", f"{n}.cpp", env=OWN_CACHE), ("bb", "cc", "dd")))
    assert sum(steps_of(f"{name}.o").count("precompile") for name in ("bb", "cc", "dd")) == 1
    (header,) = Path("cache/v1/headers").glob("*/*.gch")

    os.rename("cache", "saved")
    shutil.copytree("saved", "cache", copy_function=shutil.copy)
    write({"other/k.cpp": INCLUDE})
    env = {"SYCL_TOOL_CACHE_DIR": Path("cache").absolute()}
    assert compiled("k.cpp", "-DOTHER_PROJECT", "-Iother", env=env, cwd="other") is None
    assert steps_of("other/on.o") == ["host pass"]

    header.write_bytes(b"junk".ljust(header.stat().st_size))
    assert compiled("aa.cpp", env=OWN_CACHE) is None
    assert (steps_of("on.o"), Path("on.o").read_bytes()) == (["host pass", "precompile"], made)


def test_a_failure_to_precompile_is_not_paid_for_again_at_once():
    write({f"{name}.cpp": INCLUDE for name in "abc"})

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8 << 20, 8 << 20))

    tries = []
    for name in "abc":
        cxx(*SYCL, "-c", f"{name}.cpp", env=OWN_CACHE, preexec_fn=small_files)
        tries.append("precompile" in steps_of(f"{name}.o"))
    assert (tries, record_of("c.o")["not_precompiled"]["id"]) == ([False, True, False], "not-made")


def test_the_users_headers_are_never_served_from_an_earlier_compile():
    common = f"""{INCLUDE}#if __has_include(SITE)
    #include SITE
    #else
    #define TILE 8
    #endif
    inline auto first = [](auto x) {{ return x + TILE; }};
    [[clang::noinline]] inline const char *day() {{ return __DATE__; }}"""
    main = """#include "common.hpp"
    #include "probe.hpp"
    auto second = [](auto x) { return x * 3; };
    int main() {
      auto launch = [](auto &q, int *out) {
        q.single_task([=, a = first, b = second] { *out = ON_DEVICE(a(1) * 100 + b(4)); });
      };
      printf("%d %d %s", first(1), result_of(launch), day() + 7);
    }"""
    write({"config.h": '#define SITE "site.h"', "common.hpp": f'#include "config.h"\n{common}'})
    write({"main.cpp": main})
    assert warmed("main.cpp") is None
    write({"site.h": "#define TILE 16"})
    env = {"SOURCE_DATE_EPOCH": 1700000000, **STRICT}
    assert build_and_run("main.cpp", env=env) == ("17 1712 2023", "")


def test_the_depfile_names_nothing_of_a_cache_behind_a_link():
    Path("c").mkdir()
    Path("link-to-the-cache").symlink_to("c")
    write({"k.cpp": INCLUDE})
    compiled("k.cpp", "-MD", env={"SYCL_TOOL_CACHE_DIR": "link-to-the-cache"})
    assert not [word for word in Path("on.d").read_text().split() if f"{Path.cwd()}/" in word]


def test_a_warning_in_the_standard_headers_is_never_swallowed():
    write({"k.cpp": INCLUDE})
    for _ in range(3):
        assert cxx(*SYCL, "-w", "-D_BSD_SOURCE", "-c", "k.cpp").said == ""
    said = {cxx(*SYCL, "-D_BSD_SOURCE", "-c", "k.cpp").stderr for _ in range(4)}
    assert ["are deprecated" in text for text in said] == [True]


@pytest.mark.parametrize("options", ["-Wpedantic", "-Wno-deprecated -pthread -fPIC -O2 -DNDEBUG"])
def test_gxx_does_read_the_header_under_options_that_change_its_macros(options):
    listing = '[[ "$*" == *" k.cpp -c "* ]] && g++ "$@" -H -fsyntax-only 2>read'
    spy = script("spy", f'{listing}\nexec g++ "$@"')
    write({"k.cpp": INCLUDE + "sycl::queue *queue;"})
    assert warmed("k.cpp", f"-fsycl-host-compiler={spy}", *options.split()) is None
    assert Path("read").read_text().startswith("! ")
