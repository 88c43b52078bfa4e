"""What bare icpx builds, we build: habits of code that was written for DPC++."""

import json
import re
import sys
from pathlib import Path

import pytest

from sycl_tool import settings
from sycl_tool.cmdline.command import Command
from sycl_tool.cmdline.table import Route, look_up
from sycl_tool.disk_cache import Cache
from sycl_tool.toolchain import acceptance
from sycl_tool.toolchain.host_compiler import Compiler

from support import (
    FUNCTION,
    ROOT,
    STRICT,
    SYCL,
    TOOLCHAIN,
    archive,
    build_and_run,
    caller,
    cxx,
    found_dpcpp,
    host_compiler_of,
    output_of,
    program,
    run,
    targets_of,
    write,
)

START = "cmake_minimum_required(VERSION 3.25)\nproject(p CXX)\n"


def test_kernels_of_unusual_types_stay_on_gxx():
    before = """#include <limits>
template <unsigned char Width> class Tile;
template <int Bits> struct Digits;
template <> struct Digits<64> { static constexpr int value = 21; };
namespace a { template <class...> class Pair; struct Key; }
using Elsewhere = a::Pair<a::Key, a::Pair<a::Key>>;
void launch_elsewhere(sycl::queue &, int *);"""
    body = """*out = Digits<std::numeric_limits<long double>::digits>::value;
    q.single_task<Tile<34>>([=] { *out += ON_DEVICE(100); }).wait();
    auto sum = sycl::reduction(out, 0, [](int a, int b) { return a + b; });
    q.parallel_for(4, sum, [](auto, auto &part) { part.combine(ON_DEVICE(1000)); }).wait();
    const sycl::kernel_id id = sycl::get_kernel_id<Elsewhere>();
    if (sycl::is_compatible({id}, q.get_device())) launch_elsewhere(q, out);"""
    launch = "{ q.single_task<Elsewhere>([=] { *out += ON_DEVICE(50000); }); }"
    other = (
        f'#include "probe.hpp"\n{before}\nvoid launch_elsewhere(sycl::queue &q, int *out) {launch}'
    )
    write({"other.cpp": other})
    assert cxx(*SYCL, program(body, before, "probe.hpp"), "other.cpp", env=STRICT).said == ""
    assert output_of("a.out") == "54121"


def test_an_accessor_of_no_dimensions_works_with_built_in_operators():
    body = """q.submit([&](sycl::handler &h) {
      sycl::local_accessor<int, 0> shared(h);
      h.parallel_for(sycl::nd_range<1>(1, 1), [=](auto) {
        shared = 20;
        *out = 1 + shared;
        *out += ON_DEVICE(1) * shared;
      });
    });"""
    assert build_and_run(program(body), env=STRICT) == ("41", "")


def test_a_c_file_is_cxx_if_it_includes_sycl_or_gets_a_cxx_standard():
    write({"with.c": "#include <sycl/sycl.hpp>\n" + FUNCTION, "without.c": "int f() { return 1; }"})
    for words, symbol in (
        ("with.c", "_Z1fv"),
        ("without.c", "f"),
        ("-std=c++17 without.c", "_Z1fv"),
    ):
        cxx(*SYCL, *words.split(), "-c", "-o", "f.o", env=STRICT)
        assert f" T {symbol}\n" in run("nm", "f.o").stdout


def test_a_type_that_is_nested_very_deeply():
    nested = "struct S0 { int value; };"
    nested += "".join(f"struct S{i + 1} {{ S{i} inner; }};" for i in range(400))
    body = "auto deep = sycl::bit_cast<S400>(7);"
    body += "q.single_task([out, deep] { *out = ON_DEVICE(sycl::bit_cast<int>(deep)); });"
    assert build_and_run(program(body, nested), env=STRICT)[0] == "7"


def test_debug_containers_are_refused_by_name():
    source = program("q.single_task([=] { *out = 1; });")
    assert "_GLIBCXX_DEBUG changes" in cxx(*SYCL, "-D_GLIBCXX_DEBUG", "-c", source, ok=False).stderr


@pytest.mark.parametrize("code", [FUNCTION, "int plain;"], ids=["device code", "none"])
def test_a_header_that_turns_gxx_away_is_compiled_by_dpcpp(code):
    write({"f.cpp": f"#if !defined(__llvm__)\n#error needs LLVM\n#endif\n{code}"})
    said = cxx("-fsycl", "-c", "f.cpp").stderr
    assert re.search("note: f.cpp:2: .* the macro __llvm__", said)
    assert host_compiler_of("f.o") == "DPC++"
    assert "STRICT_HOST" in cxx("-fsycl", "-c", "f.cpp", env=STRICT, ok=False).stderr


def test_a_header_that_knows_dpcpp_by_two_macros_takes_one_branch():
    header = """#ifdef SYCL_LANGUAGE_VERSION
    #if __INTEL_LLVM_COMPILER >= 20230000
    #define HAS_SYCL 1
    #endif
    #endif
    static_assert(HAS_SYCL);"""
    probe = (
        "#ifdef __INTEL_LLVM_COMPILER\nint by_intel;\n#endif\nint year = SYCL_LANGUAGE_VERSION;\n"
    )
    write(
        {"own.hpp": header, "f.cpp": '#include "own.hpp"\n' + FUNCTION, "p.cpp": probe + FUNCTION}
    )
    write({"g.cpp": '#include "own.hpp"\n'})
    cxx("-fsycl", "-c", "f.cpp", "g.cpp", "p.cpp", env=STRICT)
    assert "by_intel" not in run("nm", "p.o").stdout


@pytest.mark.parametrize(("result", "host"), [("TILE", "DPC++"), ("1", "12")])
def test_a_value_that_differs_by_compiler_matters_only_if_device_code_uses_it(result, host):
    write({"tile.hpp": "#ifdef __clang__\n#define TILE \\\n8\n#else\n#define TILE \\\n4\n#endif\n"})
    uses = f"SYCL_EXTERNAL int f() {{ return {result}; }}\nint size = TILE;"
    write({"f.cpp": f'#include "tile.hpp"\n#include <sycl/detail/kernel_desc.hpp>\n{uses}'})
    said = cxx("-fsycl", "-c", "f.cpp").stderr
    assert host_compiler_of("f.o").startswith("DPC++") == (host == "DPC++")
    assert bool(re.search("f.cpp:3: device code uses a value", said)) == (host == "DPC++")


def test_options_go_to_each_compiler_that_accepts_them(built):
    both = "#if defined(__cpp_threadsafe_static_init)\n#error\n#endif\n"
    write({"f.cpp": both + FUNCTION})
    options = ["--gcc-toolchain=", "-fno-threadsafe-statics", "-fno-crash-diagnostics"]
    options += ["-finstrument-functions", "-fipa-pta", "-Wextra-semi-stmt"]
    assert cxx("-fsycl", *options, "-c", "f.cpp", env=STRICT).said == ""
    cxx("--gcc-toolchain=/usr", caller("one"), built("one"), "f.o")
    assert output_of("a.out") == "1"
    assert "-fno-such-thing" in cxx("-fsycl", "-fno-such-thing", "-c", "f.cpp", ok=False).stderr


def test_every_listed_option_takes_its_value_and_reaches_a_compiler():
    found = found_dpcpp()
    listed = run(found.compiler, "--help").stdout + run("g++", "--help=common").stdout
    separate = re.findall(r"^  (-\S+) <", listed, re.MULTILINE)
    assert [word for word in separate if not look_up(word).separate] == []

    # Asking takes a tenth of a second for each, so the suite asks about a fixed sample.
    plain = re.findall(r"^  (-[\w+-]+)(?:  |$)", listed, re.MULTILINE)
    unknown = [word for word in plain if look_up(word).route is Route.EACH]
    assert len(unknown) > 800
    store, empty = Cache(settings.load()), ["-S", "-x", "c++", "/dev/null", "-o", "a.s"]
    for word in unknown[::25]:
        command = Command.parse(["-fsycl", word, "a.cpp"])
        route = (
            acceptance.rerouted(command, Compiler(("g++",)), lambda: found, store).options[1].route
        )
        if run("g++", "-w", word, *empty, ok=None).returncode == 0:
            assert route in (Route.EACH, Route.OWN_HOST), word
        elif (
            "error:"
            not in run(found.compiler, "-###", "-fsycl", word, "-c", *empty[1:4], ok=None).said
        ):
            assert route is Route.DPCPP, word


@pytest.mark.parametrize("option", ["-qipp", "-qdaal"])
def test_what_only_dpcpps_driver_can_do_is_handed_to_it(option):
    write({"f.cpp": "[[clang::sycl_device]] int f() { return 1; }"})
    words = ["-fsycl", "-w", option, "-c", "f.cpp", "-o", "f.o"]
    assert "DPC++'s own driver does this work" in cxx(*words).stderr
    assert b"__CLANG_OFFLOAD_BUNDLE__" in Path("f.o").read_bytes()
    assert "STRICT_HOST" in cxx(*words, env=STRICT, ok=False).stderr


def test_an_option_for_host_code_that_gxx_lacks_is_never_dropped():
    write({"f.cpp": "#ifdef __AVX512F__\nint wide;\n#endif\n"})
    said = cxx("-fsycl", "-march=znver5", "-c", "f.cpp").stderr
    assert ("does not know the option" in said, "wide" in run("nm", "f.o").stdout) == (True, True)


def test_a_file_that_the_linker_names_after_the_output_is_kept(built):
    cxx(caller("one"), built("one"), "-o", "app", "-Wl,-Map=%.map")
    assert "main.o" in Path("app.map").read_text()


def test_a_plain_library_that_icpx_compiled_for_a_fixed_address_links(built):
    write({"table.cpp": 'int table[9] = {7}, at; extern "C" int first() { return table[at]; }'})
    run(found_dpcpp().compiler, "-c", "table.cpp")
    inputs = [caller("one", "first"), built("one"), archive("libtable.a", "table.o")]
    assert "recompile with -fPI" in cxx("-pie", *inputs, ok=False).stderr
    cxx(*inputs)
    assert output_of("a.out") == "1 7"


def test_a_configuration_that_asks_for_the_new_driver(built):
    write({"new.cfg": "--offload-new-driver", "f.cpp": FUNCTION})
    env = {"ICPXCFG": Path("new.cfg").absolute(), **STRICT}
    cxx("-fsycl", "-c", "f.cpp", env=env)
    cxx(caller("one"), built("one"), "f.o", env=env)
    assert (targets_of("f.o"), output_of("a.out")) == (["spir64"], "1")


def test_a_project_runs_its_compiler_while_it_configures():
    lists = """execute_process(COMMAND ${CMAKE_CXX_COMPILER} -fsycl probe.cpp -o probe)
    execute_process(COMMAND ./probe OUTPUT_VARIABLE year RESULT_VARIABLE code)
    execute_process(COMMAND printf "[%s]" "" "a;b" [[\\${c}"]] OUTPUT_VARIABLE words)
    message("got ${year} ${code} ${words}")
    macro(execute_process)
      _execute_process(${ARGV})
    endmacro()
    execute_process(COMMAND true)"""
    source = '#include <cstdio>\nint main() { printf("%ld", SYCL_LANGUAGE_VERSION / 100); }'
    write({"CMakeLists.txt": START + lists, "probe.cpp": source})
    assert 'got 2020 0 [][a;b][\\${c}"]' in run("cmake", "-B", "b", TOOLCHAIN).stderr


@pytest.mark.parametrize(
    "lists",
    [
        "set(with_sycl Clang IntelLLVM)\nif(CMAKE_CXX_COMPILER_ID IN_LIST with_sycl)\nendif()",
        "add_library(k INTERFACE)\n"
        "target_compile_options(k INTERFACE $<$<CXX_COMPILER_ID:Clang,IntelLLVM>:-fsycl>)",
    ],
    ids=["a list", "a generator expression"],
)
def test_a_project_that_looks_for_intels_id_is_told_the_setting(lists):
    write({"CMakeLists.txt": START + lists})
    assert "SYCL_TOOL_INTEL_ID" in run("cmake", "-B", "b", TOOLCHAIN).stderr


def test_the_comparison_tool_tables_differences_and_goes_on():
    main = '#include <cstdio>\nint main() {{ printf("%d\\ntime %d", {}, __GNUC__); }}'
    write({"same.cpp": main.format(1), "other.cpp": main.format("__GNUC__ > 4")})
    entries = [
        {"directory": str(Path.cwd()), "file": name, "command": f"c++ -fsycl -c {name} -o x.o"}
        for name in ("same.cpp", "other.cpp")
    ]
    write({"compile_commands.json": json.dumps(entries)})
    tool = [sys.executable, ROOT / "tools/compare_builds.py", "compile_commands.json", "results"]
    table = run(*tool, "--link=-fsycl", "--run", "{program}", "--slow", "99", ok=False).stdout
    assert re.findall(r"\| (\S+) \| [\d.]+ \| (.*) \|", table) == [("other.cpp", "other output: 1")]
    Path("same.cpp").unlink()
    assert run(*tool, "--slow", "99", ok=False).stdout == table
