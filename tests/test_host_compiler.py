"""Any valid SYCL file gives the right answer, whichever compiler its host code goes to."""

import random
import re
from pathlib import Path

import pytest

from support import (
    SOURCES,
    TESTS,
    TOOLS,
    caller,
    copy_project,
    cxx,
    host_compiler_of,
    kernels_of,
    need,
    output_of,
    run,
    write,
)

SYCL = ["-fsycl", "-fPIC", f"-I{SOURCES}"]
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
STRICT = {"SYCL_TOOL_STRICT_HOST": "ON"}


def build_and_run(source, *options, env=None):
    said = cxx(*SYCL, *options, "-c", source, "-o", "main.o", env=env).said
    cxx("main.o", "-o", "app", env=env)
    return output_of("app"), said


def program(body, before=""):
    write(
        {
            "main.cpp": f'#include "probe.hpp"\n{before}\nint main(int argc, char **) {{\n'
            f'std::printf("%d", result_of([&](sycl::queue &q, int *out) {{\n{body}\n}}));\n}}\n'
        }
    )
    return "main.cpp"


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
    [
        ("g++", r"\d+\."),
        (TOOLS / "gcc-15/bin/x86_64-conda-linux-gnu-g++", r"15\."),
        ("clang++-19", "clang"),
    ],
    ids=["system g++", "g++ 15", "clang++"],
)
def test_each_host_compiler_keeps_a_varied_file_without_a_warning(compiler, signature):
    env = {"SYCL_TOOL_HOST_COMPILER": need(compiler), **STRICT}
    assert build_and_run(SOURCES / "features.cpp", *WARNINGS, env=env) == ("ok", "")
    assert re.match(signature, host_compiler_of("main.o"))


def test_dpcpp_2024_compiles_and_links():
    env = {"SYCL_TOOL_COMPILER": need(TOOLS / "dpcpp-2024"), **STRICT}
    source = program(
        "int a = argc + 2, b = 4; q.parallel_for<class K>(1, [=](auto) { *out = 10 * a + b; });"
    )
    assert build_and_run(source, env=env) == ("34", "")
    swapped = cxx(*SYCL, "-c", TESTS / "cases/capture_order/main.cpp", env=env, ok=False)
    assert "captures differently" in swapped.stderr


def test_an_unnamed_lambda_goes_to_dpcpp_with_one_note_and_links_with_the_rest(built):
    source = program(
        'q.single_task([=] { *out = ON_DEVICE(5); });\nstd::printf("%d", one());',
        'extern "C" int one();',
    )
    note = cxx(
        *SYCL, "-fconcepts-diagnostics-depth=2", "-Wlogical-op", "-Werror", "-c", source
    ).stderr
    assert re.fullmatch(
        r"sycl-tool: note: main.cpp:5: .* unnamed lambda.* keep it on g\+\+, name it.*\n", note
    )
    assert host_compiler_of("main.o") == "DPC++"
    cxx("main.o", built("one"), "-o", "app")
    assert output_of("app") == "15"

    Path("main.o").unlink()
    error = cxx(*SYCL, "-c", source, env=STRICT, ok=False).stderr
    assert note.removeprefix("sycl-tool: note: ").strip() in error
    assert not Path("main.o").exists()


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (
            "struct Local { int *out; void operator()() const { *out = 3; } };"
            "q.single_task(Local{out});",
            "local to a function",
        ),
        (
            "struct Local { char bytes[3]; int n; }; q.fill((Local *)out, Local{{3}, 0}, 0);"
            "q.single_task<class K>([out] { *out = 3; });",
            "unnamed lambda|local",
        ),
        (
            "[&](auto... n) { q.single_task<class K>([=] { *out = (n + ...); }); }(argc, 2);",
            "cannot be checked",
        ),
    ],
    ids=["local functor", "fill with a local type", "captured pack"],
)
def test_other_reasons_to_leave_gcc(body, reason):
    result, said = build_and_run(program(body))
    assert result == "3"
    assert re.search(reason, said)


def test_esimd_compiles_with_dpcpp():
    body = """q.single_task<class K>([=]() SYCL_ESIMD_KERNEL {
        sycl::ext::intel::esimd::simd<int, 4>(1).copy_to(out); });"""
    said = cxx(*SYCL, "-c", program(body, "#include <sycl/ext/intel/esimd.hpp>")).stderr
    assert "main.cpp:5: this kernel uses ESIMD" in said
    assert host_compiler_of("main.o") == "DPC++"


def test_a_layout_that_no_host_compiler_matches_is_refused():
    before = "struct Odd {\n#ifdef __SYCL_DEVICE_ONLY__\nlong extra[2];\n#endif\nint n; };"
    source = program("Odd odd{}; q.single_task<class K>([odd, out] { *out = odd.n; });", before)
    assert "would get wrong arguments" in cxx(*SYCL, "-c", source, ok=False).stderr


CAPTURES = [
    "sum += {a} - 2 * {b};",
    "sum += std::min(limit, {a}) * 3 + {b};",
    "if constexpr (Never) sum += {a}; sum += 5 * {b} - {a};",
    "sum += pair.second * {a} + pair.first;",
    "sum += table[{a} % 3] + limit * {b};",
    "sum += twice({a}) - {b};",
    "sum += [&] {{ return {a} * 7; }}() + {b};",
    "sum += int(wide * 4) + narrow + {a};",
    "sum += std::max(alias, {b}) + {a};",
    "sum += in[{a} % 3] - {b};",
]


def generated_kernel(generator, index, safe):
    templates = [t for t in CAPTURES if not safe or not re.search("limit|constexpr|alias", t)]
    lines = (
        t.format(a=generator.choice("abc"), b=generator.choice("abc"))
        for t in generator.sample(templates, 3)
    )
    body = "int sum = 0; " + " ".join(lines)
    return f"""
template <bool Never> bool kernel{index}(sycl::queue &q, int *out, int a, int b, int c) {{
  constexpr int limit = 100;
  const int &alias = limit;
  const std::pair<int, long> pair{{a + 1, b + 2}};
  const std::array<int, 3> table{{c, b, a}};
  const double wide = a + 0.25;
  const char narrow = c;
  const auto twice = [b, a](int x) {{ return 2 * x + b - a; }};
  int expected;
  {{ const auto &in = table; {body} expected = sum; }}
  sycl::buffer<int> buffer(table.data(), 3);
  q.submit([&](sycl::handler &handler) {{
    sycl::accessor in(buffer, handler, sycl::read_only);
    handler.parallel_for<class Kernel{index}>(sycl::range<1>(1), [=](sycl::id<1>) {{
      {body} *out = sum;
    }});
  }}).wait();
  return *out == expected;
}}"""


@pytest.mark.parametrize(("seed", "safe"), [(1, True), (2, False), (3, False)])
def test_generated_kernels_agree_with_the_host(seed, safe):
    generator, count = random.Random(seed), 10
    kernels = "".join(generated_kernel(generator, index, safe) for index in range(count))
    calls = " + ".join(f"kernel{i}<false>(q, out, 6 + argc, 20, 31)" for i in range(count))
    result, said = build_and_run(program(f"*out = {calls};", kernels))
    assert result == str(count)
    assert not (safe and said)


def test_an_ordinary_error_is_shown_once_at_its_line():
    said = cxx(*SYCL, "-c", program("missing();"), ok=False).stderr
    assert len(re.findall(r"main.cpp:5:\d+: error", said)) == 1
    host_only = program("\n#ifndef __SYCL_DEVICE_ONLY__\nmissing();\n#endif")
    said = cxx(*SYCL, "-c", host_only, ok=False).stderr
    assert len(re.findall(r"main.cpp:7:\d+: error", said)) == 1
    assert "DPC++" not in said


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
    body = """q.single_task(Put{out}).wait();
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
    env = {"ASAN_OPTIONS": "detect_leaks=0"}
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
    cxx(*SYCL, *options, program(body, "#include <omp.h>"), "-o", "app")
    env = {"ASAN_OPTIONS": "detect_leaks=0"}
    assert run("./app", env=env).stdout == "42"
    assert "heap-buffer-overflow" in run("./app", "x", env=env, ok=False).stderr
