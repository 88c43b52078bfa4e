"""Each launch gets its own kernel, from one host pass, and a fallback is itself safe."""

import re
from pathlib import Path

import pytest

from support import (
    HOSTS,
    NO_CACHE,
    SOURCES,
    STRICT,
    SYCL,
    TESTS,
    build_and_run,
    copy_project,
    cxx,
    need,
    output_of,
    program,
    run,
    script,
    write,
)

REDUCTION = """*out = 0;
q.parallel_for(sycl::range<1>(64), sycl::reduction(out, sycl::plus<>()),
               [=](sycl::id<1>, auto &sum) { sum += ON_DEVICE(2); });"""
GLOBAL = "static sycl::ext::oneapi::experimental::device_global<int> value;"


@pytest.mark.parametrize("compiler", HOSTS.values(), ids=HOSTS)
def test_look_alikes_and_packs_stay_on_the_host_compiler(compiler):
    env = {"SYCL_TOOL_HOST_COMPILER": need(compiler), **STRICT}
    wanted = "65 1526 123456789 123456789 16 12 487 12"
    assert build_and_run(SOURCES / "look_alikes.cpp", "-std=c++20", env=env) == (wanted, "")


@pytest.mark.parametrize(
    ("before", "body", "options"),
    [
        ("", REDUCTION, "-flto"),
        (GLOBAL, "q.single_task([=] { value = 128; *out = ON_DEVICE(value); });", "-O0"),
    ],
    ids=["a reduction under -flto", "a footer"],
)
def test_a_first_compile_has_one_host_pass(before, body, options):
    counting = '[[ " $* " = *main.cpp* && " $* " != *" -E "* ]] && echo >> passes\nexec g++ "$@"'
    env = {"SYCL_TOOL_HOST_COMPILER": script("counts", counting), **NO_CACHE}
    source = program(body, before, "probe.hpp")
    assert build_and_run(source, options, env=env | STRICT) == ("128", "")
    assert Path("passes").read_text() == "\n"
    assert (".gnu.lto_" in run("readelf", "-SW", "main.o").stdout) == (options == "-flto")


def test_a_lambda_that_is_handed_down_through_templates_stays_on_the_host_compiler():
    assert build_and_run(SOURCES / "handed_down.cpp", env=STRICT) == ("42", "")


def test_assembly_has_its_kernels_and_no_debug_information():
    source = program("q.single_task([=] { *out = ON_DEVICE(7); });")
    cxx(*SYCL, "-S", source, env=STRICT)
    assert ".debug_" not in Path("main.s").read_text()
    cxx(*SYCL, "-fsycl-device-only", "-fsycl-targets=spir64,spir64_x86_64", source, "-o", "k.o")
    cxx("main.s", "k.o")
    assert output_of("a.out") == "7"


def test_look_alikes_that_nothing_tells_apart_fall_back_with_that_cause():
    inner = "run([out, v = 1] { *out = ON_DEVICE(v); })"
    before = "#define NESTED run([out, v = " + inner + "] { *out = v + 5; })"
    body = "auto run = [&](auto kernel) { q.single_task(kernel).wait(); return *out; };\nNESTED;"
    result, said = build_and_run(program(body, before))
    assert result == "6"
    assert re.fullmatch(r"sycl-tool: note: main.cpp:6: .* cannot be told from another .*\n", said)


def test_one_source_under_two_sets_of_options_keeps_both_local_kernels():
    copy_project(TESTS / "cases/one_source_two_option_sets")
    cxx(*SYCL, "-c", "k.cpp", "-o", "exact.o", env=STRICT)
    cxx(*SYCL, "-ffast-math", "-c", "k.cpp", "-o", "fast.o", env=STRICT)
    cxx("main.cpp", "exact.o", "fast.o")
    assert output_of("a.out") == "1 2"


@pytest.mark.parametrize("kind", ["REARRANGE", "FALL_BACK"])
def test_an_explicit_instantiation_keeps_its_symbol(kind):
    copy_project(TESTS / "cases/explicit_instantiation")
    said = cxx(*SYCL, f"-D{kind}", "-c", "solver.cpp").stderr
    assert ("needs DPC++" in said) == (kind == "FALL_BACK")
    cxx("main.cpp", "solver.o")
    assert output_of("a.out") == "13"


def test_a_file_that_left_over_a_type_must_not_share_it_with_one_that_stayed():
    copy_project(TESTS / "cases/fallback_splits_layout")
    with open("kernel.cpp", "a") as source:
        source.write("int plain() { return evaluate(Value()); }\n")
    assert "needs DPC++" in cxx(*SYCL, "-c", "kernel.cpp").stderr
    said = cxx("main.cpp", "kernel.o", ok=False).stderr
    assert re.search(r"kernel.o, which shares evaluate\(Value const&\) with main.cpp, and g", said)

    write({"other.cpp": '#include <cstdio>\nint plain();\nint main() { printf("%d", plain()); }'})
    cxx("other.cpp", "kernel.o")
    assert output_of("a.out") == "12"


def test_an_endless_type_costs_only_its_own_check():
    copy_project(TESTS / "cases/unchecked_pointees")
    result, said = build_and_run("main.cpp")
    assert result == "12"
    assert re.search("reaches the type Level, .*\n.* lay out a lambda differently", said)


def test_the_demangler_beside_the_host_compiler_is_used_and_must_work():
    script("bin/c++filt", "exit 3")
    wrapper = script("bin/g++", f'exec {need("g++")} "$@"')
    env = {"SYCL_TOOL_HOST_COMPILER": wrapper}
    said = cxx(*SYCL, "-c", program("q.single_task([] {});"), env=env, ok=False).stderr
    assert "c++filt failed with exit code 3" in said
