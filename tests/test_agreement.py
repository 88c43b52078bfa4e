"""Host and device agree on every type and option, or the file falls back, or it is refused."""

import re
from pathlib import Path

import pytest

from support import (
    FUNCTION,
    STRICT,
    SYCL,
    build_and_run,
    cxx,
    host_compiler_of,
    need,
    program,
    run,
    script,
    write,
)

BY_COMPILER = """struct Pair {
#ifdef __clang__
  int first, second;
#else
  int second, first;
#endif
};"""
EXPERIMENTAL = "namespace ext = sycl::ext::oneapi::experimental;"
SWAPPED = r"type Pair, .* `first` is at offset 4 on the host and offset 0 on the device"
# Each has what comes before main, the launch, and what the message must say.
DIFFERENCES = {
    "behind two pointers": (
        BY_COMPILER + "struct Holder { Pair *inner; };",
        "Holder h; q.single_task([=] { *out = h.inner->first; });",
        SWAPPED,
    ),
    "behind an accessor": (
        BY_COMPILER,
        """sycl::buffer<Pair> b(1);
        q.submit([&](auto &h) {
          sycl::accessor a(b, h); h.single_task([=] { a[0].first = 1; }); });""",
        SWAPPED,
    ),
    "a device_global": (
        BY_COMPILER + EXPERIMENTAL + "ext::device_global<Pair[2]> pairs;",
        "q.single_task([=] { *out = pairs[0].first; });",
        SWAPPED,
    ),
    "a specialization constant": (
        BY_COMPILER + "constexpr sycl::specialization_id<Pair> id;",
        """q.submit([&](auto &h) { h.single_task([=](sycl::kernel_handler k) {
          *out = k.get_specialization_constant<id>().first; }); });""",
        SWAPPED,
    ),
    "a bit-field": (
        "struct Bits { unsigned low : __GNUC__ > 4 ? 3 : 5, high : 4; };",
        "Bits b{}; q.single_task([=] { *out = b.high; });",
        r"type Bits, .* `low` is at bits 0 to 2 on the host and bits 0 to 4 on the device",
    ),
    "a closure in device memory": (
        "",
        """constexpr int limit = 100; int a = argc, b = 2;
        auto f = [=] { return std::min(limit, a) * 10 + b; };
        auto *p = sycl::malloc_shared<decltype(f)>(1, q); q.memcpy(p, &f, sizeof f).wait();
        q.single_task([=] { *out = (*p)(); });""",
        r"lay out a lambda differently: the capture `\w+` is at offset",
    ),
}


@pytest.mark.parametrize("kind", DIFFERENCES)
def test_a_type_that_differs_is_named_with_both_offsets(kind):
    before, body, message = DIFFERENCES[kind]
    source = program(body, before, "probe.hpp")
    assert re.search(message, cxx(*SYCL, "-c", source, env=STRICT, ok=False).stderr)


def test_tail_padding_that_only_gxx_12_reuses():
    before = "struct Base { int a; char b; Base() = default; }; struct Derived : Base { char c; };"
    body = "Derived d; d.c = 7; q.single_task([=] { *out = d.c * ON_DEVICE(1); });"
    result, said = build_and_run(program(body, before), "-std=c++20")
    is_reused = run("g++", "-dumpversion").stdout.strip() == "12"
    assert (result, "`c` is at offset 5 on the host and offset 8" in said) == ("7", is_reused)


def test_a_difference_that_dpcpp_cures_falls_back():
    body = (
        "Pair p; p.first = 1, p.second = 2; q.single_task([=] { *out = p.first * 10 + p.second; });"
    )
    result, said = build_and_run(program(body, BY_COMPILER))
    assert (result, host_compiler_of("main.o")) == ("12", "DPC++")
    assert re.search(SWAPPED, said)


def test_a_difference_that_nothing_cures_is_refused():
    before = BY_COMPILER.replace("__clang__", "__SYCL_DEVICE_ONLY__")
    said = cxx(
        *SYCL, "-c", program("Pair p; q.single_task([=] { *out = p.first; });", before), ok=False
    )
    assert re.search(SWAPPED + ", so the kernel would not run", said.stderr)
    assert not Path("main.o").exists()


def test_a_type_that_only_the_hosts_instruction_set_changes_is_refused():
    before = "#ifdef __AVX2__\n#define N 8\n#else\n#define N 4\n#endif\n"
    before += "struct Lanes { float v[N]; int n; };"
    source = program("Lanes *p = nullptr; q.single_task([=] { *out = p->n; });", before)
    said = cxx(*SYCL, "-Xarch_host", "-mavx2", "-c", source, ok=False).stderr
    assert re.search("type Lanes, .* `v` takes 32 bytes on the host and 16 on the device", said)


def test_globals_that_agree_and_kernels_that_the_host_lacks_raise_no_alarm():
    before = (
        EXPERIMENTAL
        + """template <class T> struct Box { T value; char tag; };
    ext::device_global<Box<short>> small; ext::device_global<Box<long>[2]> large;
    constexpr sycl::specialization_id<int> id(3);
    #ifdef __SYCL_DEVICE_ONLY__
    inline void unused(sycl::queue &q) { q.single_task<class Unused>([] {}); }
    #endif"""
    )
    body = """__builtin_assume(argc > 0); Box<short> box{4, 0}; q.copy(&box, small).wait();
    q.submit([&](auto &h) { h.single_task([=](sycl::kernel_handler k) {
      *out = ON_DEVICE(small.get().value * 10 + k.get_specialization_constant<id>() + large[1].tag);
    }); });"""
    assert build_and_run(program(body, before, "probe.hpp"), env=STRICT) == ("43", "")


BOTH_SIDES = "static_assert(VALUE == 7);\n" + FUNCTION


@pytest.mark.parametrize(
    "options",
    [
        "-Wp,-DVALUE=7",
        "-Wp,-D,VALUE=7,-Wall",
        "-Xpreprocessor -DVALUE=7",
        "--imacros=value.h",
        "-specs=value.specs",
    ],
)
def test_a_macro_reaches_both_passes_in_any_spelling(options):
    write(
        {"f.cpp": BOTH_SIDES, "value.h": "#define VALUE 7", "value.specs": "*cpp:\n+ -DVALUE=7\n"}
    )
    assert cxx("-fsycl", *options.split(), "-c", "f.cpp", env=STRICT).said == ""


def test_options_in_the_compilers_words_or_its_wrapper_reach_both_passes():
    write({"f.cpp": "static_assert(char(-1) > 0);" + BOTH_SIDES})
    words = "g++ -DVALUE=7 -funsigned-char"
    for compiler in (words, script("wrapped-g++", f'exec {words} "$@"')):
        cxx("-fsycl", "-c", "f.cpp", env={"SYCL_TOOL_HOST_COMPILER": compiler, **STRICT})
    # The same wrapper with other options, which no cache may hide.
    script("wrapped-g++", 'exec g++ -DVALUE=8 -funsigned-char "$@"')
    write({"f.cpp": BOTH_SIDES.replace("7", "8")})
    cxx("-fsycl", "-c", "f.cpp", env={"SYCL_TOOL_HOST_COMPILER": compiler, **STRICT})


@pytest.mark.parametrize(
    ("options", "condition"),
    [
        ("-Ofast", "defined(__FAST_MATH__)"),
        ("-Ofast -O3", "!defined(__FAST_MATH__)"),
        ("-fopenmp=libomp", "defined(_OPENMP)"),
        ("-qopenmp", "defined(_OPENMP)"),
    ],
)
@pytest.mark.parametrize("host", ["g++", "clang++-19"])
def test_both_passes_end_up_with_the_same_meaning(options, condition, host):
    write({"f.cpp": f"#if !({condition})\n#error\n#endif\n{FUNCTION}"})
    cxx("-fsycl", f"-fsycl-host-compiler={need(host)}", *options.split(), "-c", "f.cpp", env=STRICT)


def test_an_error_that_only_the_device_pass_sees_in_a_library_is_shown():
    library = """#include <sycl/queue.hpp>
    inline int counter;
    inline void count() { sycl::queue().single_task([] { ++counter; }); }"""
    write(
        {
            "library/counter.hpp": library,
            "main.cpp": "#include <counter.hpp>\nint main() { count(); }",
        }
    )
    said = cxx(*SYCL, "-MMD", "-isystem", "library", "-c", "main.cpp", ok=False).stderr
    assert "global variable" in said
