"""Kernels of one name are one kernel only if their code is the same, and else each runs its own."""

from pathlib import Path

import pytest

from sycl_tool.formats import fingerprint

from support import (
    LINKERS,
    SOURCES,
    STRICT,
    SYCL,
    archive,
    caller,
    cxx,
    icpx,
    kernel_rows,
    linker_option,
    output_of,
    run,
    write,
)

# Each defines a function f, and has two words for @ that give other code.
VARIANTS = {
    "operands": ("int f(int a, int b) { return @; }", "a - b", "b - a"),
    "types": ("long f(long a) { return (@)a; }", "short", "int"),
    "a constant": ("float f(float a) { return a * @; }", "1.5f", "2.5f"),
    "a table": ("const int t[] = {1, 9, @, 7}; int f(int at) { return t[at]; }", "2", "3"),
    "a callee": ("NOINLINE int g(int a) { return a + @; } int f(int a) { return g(a); }", "1", "2"),
    "a member": ("struct S { int a, b; }; int f(S *s) { return s->@; }", "a", "b"),
    "a loop": ("int f(int *p, int s) { while (*p @ 3) s = s * s + *p++; return s; }", ">", "!="),
}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_fingerprint_follows_the_code_and_nothing_around_it(level):
    def fingerprints(path, choice, text=""):
        names = [f"f{index}" for index in range(len(VARIANTS))]
        for name, (code, *words) in zip(names, VARIANTS.values(), strict=True):
            head, _, tail = code.replace("@", words[choice]).partition(" f(")
            start, _, result = head.rpartition(" ")
            function = f'extern "C" SYCL_EXTERNAL {result} {name}({tail}'
            text += f"namespace of_{name} {{ {start} {function} }}\n"
        write({path: text})
        cxx("-fsycl-device-only", "-DNOINLINE=[[gnu::noinline]] inline", level, path, "-o", "k.bc")
        return list(fingerprint.of_kernels(Path("k.bc").read_bytes(), names).values())

    first = fingerprints("k.cpp", 0)
    assert len(set(first)) == len(VARIANTS)
    other = "struct T { char c[5]; };\nSYCL_EXTERNAL double h(T *t) { return t->c[3] * 0.5; }\n"
    assert fingerprints("moved/other.cpp", 0, other) == first
    assert set(fingerprints("k.cpp", 1)).isdisjoint(first)


# The functor, what it calls and the template that launches it have one symbol in every file.
FUNCTOR = """#include "probe.hpp"
[[gnu::noinline]] inline int value() { return VALUE; }
struct Put { int *out; void operator()() const { *out = ON_DEVICE(value()); } };
template <class Kernel> [[gnu::noinline]] int launch() {
  return result_of([](sycl::queue &q, int *out) { q.single_task(Kernel{out}); });
}
extern "C" int NAME() { return launch<Put>(); }
"""


@pytest.fixture(scope="module")
def namesakes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("namesakes")
    write({"k.cpp": FUNCTOR}, folder)
    for value, (name, *options) in enumerate([["a"], ["b"], ["c", "-flto"]], 1):
        words = [f"-DNAME={name}", f"-DVALUE={value}", *options, "-c", "k.cpp", "-o", f"{name}.o"]
        cxx(*SYCL, *words, cwd=folder, env=STRICT)
    return [folder / f"{name}.o" for name in "abc"]


@pytest.mark.parametrize("linker", LINKERS)
def test_namesakes_in_objects_and_archives(namesakes, linker):
    a, b, c = namesakes
    archive("libk.a", b, c)
    cxx(caller("a", "b", "c"), a, "-L.", "-lk", linker_option(linker), "-Wl,--gc-sections")
    assert output_of("a.out") == "1 2 3"
    run("sycl-tool", "verify", "a.out")


def test_namesakes_in_shared_and_prelinked_libraries(namesakes):
    a, b, c = namesakes
    libraries = [Path(f"lib{name}.so").absolute() for name in "bc"]
    for compiled, library in zip((b, c), libraries, strict=True):
        cxx("-shared", compiled, "-o", library)
    cxx(caller("a", "b", "c"), a, *libraries)
    assert output_of("a.out") == "1 2 3"
    assert [(row["name"], row["file"]) for row in kernel_rows("libb.so")] == [("Put", "k.cpp")]

    for compiled in namesakes:
        run("sycl-tool", "prelink", compiled, "-o", f"{compiled.stem}.a")
    run("g++", "main.o", "a.a", "b.a", "c.a", *run("sycl-tool", "libs").stdout.split())
    assert output_of("a.out") == "1 2 3"
    cxx("main.o", "-u", "a", "a.a", b, "c.a")
    assert output_of("a.out") == "1 2 3"


def test_a_library_tags_the_kernels_of_a_partial_link(namesakes, built):
    run("ld", "-r", namesakes[0], built("inner"), "-o", "joined.o")
    cxx("-shared", "joined.o", "-o", "libk.so")
    assert ["U14l_" in row["symbol"] for row in kernel_rows("libk.so")] == [True]


def test_namesakes_in_spirv_objects_cannot_be_renamed_and_are_refused():
    for value, name in enumerate("ab"):
        write({f"{name}.cpp": f"#define NAME {name}\n#define VALUE {value}\n{FUNCTOR}"})
    cxx(*SYCL, "-fsycl-device-obj=spirv", "-c", "a.cpp", "b.cpp", env=STRICT)
    assert "two different kernels" in cxx(caller("a", "b"), "a.o", "b.o", ok=False).stderr


def test_plugins_whose_kernels_differ_only_in_another_files_function(built):
    for name, inner in (("first", "inner"), ("second", "other_inner")):
        cxx("-shared", built("asks"), built("outer"), built(inner), "-o", f"{name}.so")
    opens = """#include <dlfcn.h>
    #include <stdio.h>
    int main(int argc, char **argv) {
      while (*++argv) printf("%d ", ((int (*)(void))dlsym(dlopen(*argv, RTLD_NOW), "asks"))());
    }"""
    run("gcc", "-x", "c", "-", input=opens)
    assert output_of("a.out", "./first.so", "./second.so") == "42 72"


def test_namesakes_that_no_link_can_keep_apart_are_refused(namesakes):
    a, b, _ = namesakes
    write({"inputs.ld": f"INPUT({b})"})
    for words in ([caller("a", "b"), a, "inputs.ld"], ["-fsycl", "-fsycl-link", a, b]):
        assert "different kernels of one name" in cxx(*words, ok=False).stderr


def test_an_inline_kernel_links_with_bare_icpxs_and_is_one_image_where_it_has_only_moved():
    header = """#include "probe.hpp"
    template <class T> int root(T n) { return result_of([n](sycl::queue &q, int *out) {
      q.single_task([=] { T r = 0; while (r * r < n) ++r; *out = ON_DEVICE(r); }); }); }"""
    for value, name in enumerate("abc", 2):
        source = f'#include "root.hpp"\nextern "C" int {name}() {{ return root({value * value}); }}'
        write({f"{name}/root.hpp": "\n" * value + header, f"{name}/{name}.cpp": source})
    cxx(*SYCL, "-c", "a/a.cpp", "b/b.cpp", env=STRICT)
    cxx(caller("a", "b"), "a.o", "b.o")
    assert output_of("a.out") == "2 3"
    assert ["U14" in row["symbol"] for row in kernel_rows("a.out")] == [False]
    icpx(f"-I{SOURCES}", "-fPIC", "-O3", "-c", "c/c.cpp")
    cxx(caller("a", "b", "c"), "a.o", archive("libc1.a", "c.o"), "b.o")
    assert output_of("a.out") == "2 3 4"


def test_a_kernel_is_found_from_another_file_and_another_library():
    names = """#include "probe.hpp"
    #include <sycl/kernel_bundle.hpp>
    enum class Unit { m, km, s };
    template <Unit, Unit> class Scale;
    using Name = Scale<Unit::s, Unit::km>;
    """
    launch = """result_of([](sycl::queue &q, int *out) {
      q.single_task<Name>([=] { *out = ON_DEVICE(6); }); })"""
    asking = "sycl::is_compatible<Name>(sycl::device())"
    for name, body in (("launches", launch), ("asks", asking)):
        write({f"{name}.cpp": f'{names}extern "C" int {name}() {{ return {body}; }}'})
    cxx(*SYCL, "-c", "asks.cpp", "launches.cpp", env=STRICT)
    cxx("-shared", "launches.o", "-o", "libk.so")
    for launcher in ("launches.o", Path("libk.so").absolute()):
        cxx(caller("asks", "launches"), "asks.o", launcher)
        assert output_of("a.out") == "1 6"
    run("sycl-tool", "prelink", "launches.o", "-o", "libk.a")
    cxx("main.o", "asks.o", "libk.a")
    assert output_of("a.out") == "1 6"


DEVICE_GLOBAL = """#include "probe.hpp"
#include <sycl/ext/oneapi/device_global/device_global.hpp>
namespace ext = sycl::ext::oneapi::experimental;
"""


def test_a_source_whose_header_was_rewritten_has_its_own_device_global():
    source = """#include "config.h"
    static ext::device_global<int> calls;
    extern "C" int NAME() {
      return result_of([](auto &q, int *out) { q.single_task([=] { *out = ++calls.get(); }); });
    }"""
    for name in ("a", "b"):
        write({"k.cpp": DEVICE_GLOBAL + source, "config.h": f"#define NAME {name}"})
        cxx(*SYCL, "-c", "k.cpp", "-o", f"{name}.o", env=STRICT)
    cxx(caller("a", "a", "b"), "a.o", "b.o")
    assert output_of("a.out") == "1 2 1"


def test_a_library_cannot_share_a_variable_that_lies_in_its_image(built):
    source = """ext::device_global<int, decltype(ext::properties(ext::device_image_scope))> calls;
    SYCL_EXTERNAL int outer() { return ++calls.get(); }
    extern "C" int own() {
      return result_of([](auto &q, int *out) { q.single_task([=] { *out = outer(); }); });
    }"""
    write({"k.cpp": DEVICE_GLOBAL + source})
    cxx(*SYCL, "-c", "k.cpp", env=STRICT)
    run("sycl-tool", "prelink", "k.o", "-o", "libk.a")
    cxx("-shared", "k.o", "-o", "libk.so")
    for library in ("libk.a", "libk.so"):
        said = cxx(caller("own", "asks"), built("asks"), library, ok=False).stderr
        assert "calls has the property device_image_scope" in said
    cxx(caller("own", "own"), "libk.a")
    assert output_of("a.out") == "1 2"
