"""Any valid SYCL file gives the right answer, whichever compiler its host code goes to."""

import re
from pathlib import Path

import pytest

from support import (
    HOSTS,
    SOURCES,
    STRICT,
    SYCL,
    TESTS,
    TOOLS,
    build_and_run,
    caller,
    copy_project,
    cxx,
    found_dpcpp,
    host_compiler_of,
    kernels_of,
    need,
    output_of,
    program,
    run,
    write,
)

WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
# Debian 12's driver for Intel GPUs cannot be loaded under AddressSanitizer.
UNDER_ASAN = {
    "ASAN_OPTIONS": "detect_leaks=0",
    "OCL_ICD_VENDORS": "/nonexistent",
    "ONEAPI_DEVICE_SELECTOR": "opencl:cpu",
}
REORDERED = """constexpr int limit = 100; int a = argc, b = 2;
q.single_task([=] { *out = std::min(limit, a) * 10 + b; });"""


@pytest.mark.parametrize(
    ("case", "arguments", "expected"),
    [
        ("capture_order", ["main.cpp"], "7007 93"),
        ("fast_math", ["-O2", "main.cpp"], "0 0"),
        ("quoted_include", ["app/main.cpp", "-Iinclude", "-Igenerated"], "64 64"),
        ("same_local_name", ["first.cpp", "second.cpp", "main.cpp"], "11 22"),
        ("same_functor_name", ["first.cpp", "second.cpp", "main.cpp"], "11 22"),
    ],
)
def test_programs_that_the_bare_driver_gets_wrong(case, arguments, expected):
    copy_project(TESTS / "cases" / case)
    cxx("-fsycl", "-fPIC", *arguments)
    assert output_of("a.out") == expected


@pytest.mark.parametrize(
    ("compiler", "signature"),
    list(zip(HOSTS.values(), [r"\d+\.", r"15\.", "clang"], strict=True)),
    ids=HOSTS,
)
def test_each_host_compiler_keeps_a_varied_file_without_a_warning(compiler, signature):
    env = {"SYCL_TOOL_HOST_COMPILER": need(compiler), **STRICT}
    assert build_and_run(SOURCES / "features.cpp", *WARNINGS, env=env) == ("ok", "")
    assert re.match(signature, host_compiler_of("main.o"))


def test_dpcpp_2024_compiles_and_links():
    env = {"SYCL_TOOL_COMPILER": need(TOOLS / "dpcpp-2024"), **STRICT}
    source = program(REORDERED + "q.wait(); q.parallel_for<class K>(1, [=](auto) { *out += 22; });")
    assert build_and_run(source, env=env) == ("34", "")


@pytest.mark.parametrize("compiler", HOSTS.values(), ids=HOSTS)
def test_unnamed_kernels_and_names_of_every_kind_stay(compiler):
    env = {"SYCL_TOOL_HOST_COMPILER": need(compiler), **STRICT}
    assert build_and_run(SOURCES / "unnamed.cpp", env=env) == ("ok", "")


@pytest.mark.parametrize("option", ["-g1", "-gsplit-dwarf -g", "-gdwarf-4 -gz"])
def test_launches_are_proved_whatever_the_debug_information(option):
    assert build_and_run(program(REORDERED), *option.split(), env=STRICT) == ("12", "")


def test_a_launch_that_only_the_host_sees_is_named():
    body = """#ifdef __SYCL_DEVICE_ONLY__
q.single_task([=] { *out = 1; });
#else
q.single_task([=] { *out = 2; });
#endif"""
    said = cxx(*SYCL, "-c", program(body), ok=False).stderr
    assert re.search(r"error: main.cpp:8: .* launches the kernel main::.*lambda", said)
    assert not Path("main.o").exists()


def test_a_name_that_depends_on_the_compiler_falls_back_with_one_note(built):
    before = """extern "C" int one(); template <class> class Store;
#ifdef __clang__
using Tag = struct ClangTag;
#else
using Tag = struct GnuTag;
#endif"""
    source = program("q.single_task<Store<Tag>>([=] { *out = ON_DEVICE(5); });\none();", before)
    note = cxx(*SYCL, "-Wlogical-op", "-Werror", "-c", source).stderr
    assert re.fullmatch(
        r"sycl-tool: note: main.cpp:10: .* Store<GnuTag>.* keep it on g\+\+.*\n", note
    )
    assert host_compiler_of("main.o") == "DPC++"
    cxx("main.o", built("one"), "-o", "app")
    assert output_of("app") == "5"

    Path("main.o").unlink()
    error = cxx(*SYCL, "-c", source, env=STRICT, ok=False).stderr
    assert note.removeprefix("sycl-tool: note: ").partition(" [-W")[0] in error
    assert not Path("main.o").exists()


def test_a_header_that_only_dpcpp_accepts_falls_back_with_its_line():
    write({"lib/odd.hpp": "\ninline int odd(int n) { return __builtin_elementwise_min(n, 1); }\n"})
    source = program("q.single_task([=] { *out = ON_DEVICE(odd(128)); });", "#include <odd.hpp>")
    result, said = build_and_run(source, "-Ilib")
    assert result == "1"
    assert re.fullmatch(r"sycl-tool: note: lib/odd.hpp:2: g\+\+ rejects .*elementwise.*\n", said)


def test_objects_of_three_host_compilers_share_inline_functions():
    shared = """#include "probe.hpp"
inline auto reordered(int *out, int a, int b) {
  constexpr int limit = 100;
  return [=] { *out = *out * 100 + std::min(limit, a) * 10 + b; };
}
inline void step(sycl::queue &q, int *out) {
  auto count = [](int n) { return sycl::range<1>(n); };
  q.submit([&](sycl::handler &h) {
    h.parallel_for<class Add>(count(1), [=](sycl::id<1>) { *out += 3; });
  }).wait();
  q.submit([&](sycl::handler &h) {
    h.parallel_for(count(1), [=](sycl::id<1>) { *out *= 7; });
  }).wait();
}
static void own(sycl::queue &q, int *out) { q.single_task([=] { *out += OWN; }).wait(); }
extern "C" int NAME() {
  return result_of([](sycl::queue &q, int *out) {
    step(q, out), own(q, out), q.single_task(reordered(out, 1, 2));
  });
}"""
    write({"k.cpp": shared})
    hosts = {"gcc": "g++", "clang": need("clang++-19"), "dpcpp": found_dpcpp().compiler}
    for number, (name, host) in enumerate(hosts.items()):
        words = [f"-fsycl-host-compiler={host}", f"-DNAME={name}", f"-DOWN={number}"]
        cxx(*SYCL, *words, "-c", "k.cpp", "-o", f"{name}.o", env=STRICT)
    main = caller(*hosts)
    for order in ("gcc clang dpcpp", "dpcpp gcc clang", "clang dpcpp gcc"):
        cxx(main, *(f"{name}.o" for name in order.split()))
        assert output_of("a.out") == "712 812 912"


def test_esimd_compiles_with_dpcpp():
    body = """q.single_task<class K>([=]() SYCL_ESIMD_KERNEL {
        sycl::ext::intel::esimd::simd<int, 4>(1).copy_to(out); });"""
    said = cxx(*SYCL, "-c", program(body, "#include <sycl/ext/intel/esimd.hpp>")).stderr
    assert "main.cpp:5: this kernel uses ESIMD" in said
    assert host_compiler_of("main.o") == "DPC++"


def test_an_ordinary_error_is_shown_once_at_its_line():
    said = cxx(*SYCL, "-c", program("missing();"), ok=False).stderr
    assert len(re.findall(r"main.cpp:5:\d+: error", said)) == 1
    host_only = program("\n#ifndef __SYCL_DEVICE_ONLY__\nmissing();\n#endif")
    said = cxx(*SYCL, "-c", host_only, ok=False).stderr
    assert len(re.findall(r"main.cpp:7:\d+: error", said)) == 1
    assert "DPC++" not in said
    # Bare icpx builds this one, so we do too.
    only_gcc = program("\n#ifndef __clang__\nmissing();\n#endif")
    assert re.search("main.cpp:7: .*__clang__.*needs DPC", cxx(*SYCL, "-c", only_gcc).stderr)


def test_a_capture_that_cannot_be_copied_is_still_refused():
    source = program("std::string text; q.single_task<class K>([=] { *out = text.size(); });")
    assert "not device copyable" in cxx(*SYCL, "-c", source, ok=False).stderr


def test_host_and_device_halves(built):
    defines = ["-DKERNEL_FUNCTION=one", "-DKERNEL_RESULT=1", SOURCES / "kernel.cpp"]
    cxx(*SYCL, "-fsycl-host-only", *defines, "-o", "host.o")
    assert kernels_of("host.o") == []
    cxx(
        *SYCL,
        "-fsycl-device-only",
        "-fsycl-targets=spir64,spir64_x86_64",
        *defines,
        "-o",
        "device.o",
    )
    cxx(caller("one"), "host.o", "device.o", "-o", "app")
    assert output_of("app") == "1"


def test_gdb_gcov_sanitizers_and_threads_see_the_real_source():
    body = """q.single_task(Put{out}).wait(); q.single_task([=] { *out += 0; }).wait();
int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
threads += omp_get_thread_num() + 1;
*out += threads;
if (argc == 2) *out = std::vector<int>(1).data()[argc];
if (argc == 3) *out = INT_MAX - 1 + argc;"""
    functor = """#include <omp.h>
struct Put { int *out; void operator()() const { *out = ON_DEVICE(40); } };"""
    options = ["-g", "--coverage", "-fopenmp", "-fsanitize=address,undefined"]
    cxx(*SYCL, *options, "-c", program(body, functor), env=STRICT)
    cxx(*options, "main.o", "-o", "app")
    env = UNDER_ASAN
    assert run("./app", env=env).stdout == "43"
    assert re.search(r"1:\s+10:\*out \+= threads", run("gcov", "-t", "main.cpp").stdout)
    assert re.search(
        r"heap-buffer-overflow(.|\n)*main.cpp:11", run("./app", "x", env=env, ok=False).stderr
    )
    assert re.search(
        r"main.cpp:12.*signed integer overflow", run("./app", "x", "y", env=env).stderr
    )
    stopped = run(need("gdb"), "-batch", "-ex", "break main.cpp:10", "-ex", "run", "./app", env=env)
    assert re.search(r"10\s+\*out \+= threads", stopped.stdout)


def test_threads_and_sanitizers_in_a_file_that_dpcpp_takes():
    need("/usr/lib/llvm-19/lib/libomp.so")
    body = """q.single_task([=] { *out = ON_DEVICE(40); }).wait();
#pragma omp parallel num_threads(2)
if (omp_get_thread_num() == 1) *out += 2;
if (argc == 2) *out = std::vector<int>(1).data()[argc];"""
    options = ["-g", "-fopenmp", "-fsanitize=address,undefined"]
    source = program(body, "#include <omp.h>\nint only_clang = __builtin_elementwise_abs(1);")
    assert "needs DPC++" in cxx(*SYCL, *options, source, "-o", "app").stderr
    env = UNDER_ASAN
    assert run("./app", env=env).stdout == "42"
    assert "heap-buffer-overflow" in run("./app", "x", env=env, ok=False).stderr
