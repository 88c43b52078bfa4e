"""What a build says of itself: its report, its kernels, its messages, and what editors read."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from support import (
    FUNCTION,
    NO_CACHE,
    STORED,
    STRICT,
    SYCL,
    TOOLCHAIN,
    TOOLS,
    archive,
    caller,
    check_in_editor,
    cxx,
    found_dpcpp,
    kernel_rows,
    need,
    program,
    report,
    run,
    script,
    targets_of,
    write,
)

ONLY_CLANG = "int only_clang = __builtin_elementwise_abs(1);\n" + FUNCTION
PROJECT = {
    "f.cpp": FUNCTION,
    "left.cpp": ONLY_CLANG.replace(" f(", " g("),
    "main.cpp": "int main(){}",
}
MAKEFILE = "app: main.o f.o left.o\n\t$(CXX) $^ -o $@\n"
LISTS = """cmake_minimum_required(VERSION 3.25)
project(p CXX)
add_executable(app main.cpp f.cpp left.cpp)
add_sycl_to_target(app)
install(DIRECTORY ${CMAKE_BINARY_DIR}/ DESTINATION all)"""


@pytest.mark.parametrize("front_end", ["make", "cmake"])
def test_a_report_tells_each_output_once(front_end):
    write(PROJECT | {"Makefile": MAKEFILE, "CMakeLists.txt": LISTS})
    if front_end == "cmake":
        run("cmake", "-B", "b", "-G", "Ninja", TOOLCHAIN)
    build = {
        "make": ["make", "-j2", "CXX=sycl-c++", "CXXFLAGS=-fsycl"],
        "cmake": ["ninja", "-C", "b"],
    }
    run(*build[front_end])
    write({"f.cpp": FUNCTION + "\n"})
    run(*build[front_end])
    compiles = {Path(one["source"]).name: one for one in report()["compiles"]}
    assert len(report()["compiles"]) == 3
    assert [compiles[name]["host_passes"] for name in PROJECT] == [1, 2, 1]
    reason = compiles["left.cpp"]["fell_back"]
    assert (reason["id"], Path(reason["file"]).name, reason["line"]) == (
        "host-compiler-error",
        "left.cpp",
        1,
    )
    assert [Path(link["output"]).name for link in report()["links"]] == ["app"]

    text = run("sycl-tool", "report", "--trace", "trace.json").stdout
    assert re.search(
        r"fell back to DPC\+\+ +1\n(.|\n)*host-compiler-error: 1 file, first at .*:1", text
    )
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert {"device pass", "host pass", "link app"} <= {event["name"] for event in events}

    Path(compiles["left.cpp"]["output"]).unlink()
    assert len(report()["compiles"]) == 2


def test_a_folder_without_records_says_so():
    assert "no records" in run("sycl-tool", "report").stdout
    assert report() == {"compiles": [], "links": [], "best_header": None}
    assert "absent is not a folder" in run("sycl-tool", "report", "absent", ok=False).stderr


def test_a_hit_in_ccache_shows_as_one():
    write({"left.cpp": ONLY_CLANG})
    env = {"SYCL_TOOL_HOST_COMPILER": f"{need(TOOLS / 'gcc-15/bin/ccache')} g++"}
    for is_hit in (False, True):
        cxx("-fsycl", "-c", "left.cpp", env=env | {"CCACHE_DIR": Path("ccache").absolute()})
        (told,) = report()["compiles"]
        assert (told["ccache_hit"], told["fell_back"]["id"]) == (is_hit, "host-compiler-error")


def test_each_kernel_has_a_name_a_line_a_size_and_its_needs():
    before = """#include "wrapper.hpp"
struct Put { int *out; void operator()() const { *out = 1; } };"""
    body = """*out = 0; double scale = argc; q.single_task<class Scale>([=] { *out *= scale; });
q.single_task(Put{out});
each(q, [=](sycl::nd_item<2>) { *out = sycl::half(argc); });
q.parallel_for(sycl::nd_range<1>(8, 8), sycl::reduction(out, sycl::plus<>()), [](auto, auto &) {});
q.parallel_for(sycl::nd_range<2>({2, 4}, {2, 4}),
  [](auto) [[sycl::reqd_work_group_size(2, 4)]] {});"""
    wrapper = """template <class F> void each(sycl::queue &q, F f) {
    q.parallel_for(sycl::nd_range<2>({8, 8}, {8, 8}), [=](sycl::nd_item<2> item) { f(item); }); }"""
    write({"wrapper.hpp": wrapper})
    source = program(body, before, "probe.hpp")
    cxx(*SYCL, "-fsycl-targets=spir64,spir64_x86_64", "-c", source, env=STRICT | NO_CACHE)
    cxx("main.o", "-o", "app")
    for path in ("main.o", archive("libk.a", "main.o"), "app"):
        rows = {row["line"]: row for row in kernel_rows(path)}
        assert {row["file"] for row in rows.values()} == {"main.cpp"}
        names = [rows[line]["name"] for line in (6, 7, 9)]
        assert names == ["main::Scale", "Put", "main::lambda#1::lambda#1 (reduction)"]
        assert [rows[line]["needs"]["aspects"] for line in (6, 7, 8)] == [["fp64"], [], ["fp16"]]
        assert rows[11]["needs"]["work_group_size"] == [2, 4]
        sizes = [{t["target"]: t["size"] for t in rows[line]["targets"]} for line in (7, 9)]
        assert all(0 < sizes[0][name] < sizes[1][name] for name in ("spir64", "spir64_x86_64"))
    assert re.search(
        r"Put +main.cpp:7 +spir64 \d+", run("sycl-tool", "inspect", "--kernels", "app").stdout
    )


def test_an_older_object_shows_what_it_can():
    (row,) = kernel_rows(STORED)
    assert (row["name"], row["line"], row["targets"][0]["size"] > 0) == (
        "kernels::stored",
        None,
        True,
    )


def test_a_gpu_image_shows_registers_and_local_memory():
    body = """q.parallel_for(sycl::nd_range<1>(32, 32), [=](sycl::nd_item<1> item) {
    auto shared = sycl::ext::oneapi::group_local_memory_for_overwrite<int[64]>(item.get_group());
    (*shared)[item.get_local_id(0)] = argc; sycl::group_barrier(item.get_group());
    *out = (*shared)[argc]; });"""
    cuda = f"--cuda-path={need(TOOLS / 'cuda-12')}"
    cxx(
        *SYCL,
        "-O2",
        "-fsycl-targets=nvidia_gpu_sm_90,amd_gpu_gfx90a",
        cuda,
        "-nogpulib",
        program(body, header="probe.hpp"),
    )
    (row,) = kernel_rows("a.out")
    assert [
        (t["registers"] > 0, t["spills"], t["local_memory"] >= 256) for t in row["targets"]
    ] == [(True, 0, True)] * 2


def counted_runs(*arguments):
    counts = script(
        "counts", '[[ " $* " = *" main."[co]* && "$*" != *" -E "* ]] && echo >> runs\nexec g++ "$@"'
    )
    said = cxx(*arguments, env={"SYCL_TOOL_HOST_COMPILER": counts}, ok=False).stderr
    return said, len(Path("runs").read_text())


def test_a_failing_plain_link_runs_once():
    said, runs = counted_runs(caller("absent"), "-lm")
    assert ("absent" in said, runs) == (True, 1)


@pytest.mark.parametrize("text", ["int x = oops;", "#include <oops.h>"])
def test_a_failing_plain_compile_runs_once(text):
    write({"main.cpp": text})
    said, runs = counted_runs("-fsycl", "-c", "main.cpp")
    assert ("oops" in said, runs) == (True, 1)


def test_a_file_that_gains_and_loses_device_code_is_compiled_as_what_it_is():
    hidden = f"#ifdef __SYCL_DEVICE_ONLY__\n{FUNCTION}#endif\n"
    for text, targets in [("", []), ("int x;", []), (hidden, ["spir64"]), ("", []), ("", [])]:
        write({"main.cpp": text})
        cxx("-fsycl", "-c", "main.cpp", env=STRICT)
        assert targets_of("main.o") == targets
    write({"main.cpp": "int x = oops;"})
    said, runs = counted_runs("-fsycl", "-c", "main.cpp")
    assert (said.count("error"), runs) == (1, 1)


def test_wide_vectors_and_debug_information_bring_no_remarks():
    body = "sycl::vec<double, 8> v(argc); v = sycl::fabs(v); q.single_task([=] { *out = v[1]; });"
    assert cxx(*SYCL, "-g", program(body, header="probe.hpp")).said == ""


def ask_clangd(source, database, requests):
    """Opens the source, and returns the answer to each request at its position."""
    server = [need("clangd-19"), f"--compile-commands-dir={database}", "--background-index=0"]
    document = {"uri": Path(source).absolute().as_uri()}
    opened = {**document, "languageId": "cpp", "version": 1, "text": Path(source).read_text()}
    with subprocess.Popen(server, stdin=-1, stdout=-1, stderr=subprocess.DEVNULL) as clangd:

        def call(method, parameters, **number):
            data = json.dumps({"jsonrpc": "2.0", "method": method, "params": parameters, **number})
            clangd.stdin.write(f"Content-Length: {len(data)}\r\n\r\n{data}".encode())
            clangd.stdin.flush()
            while number:
                size = int(clangd.stdout.readline().split()[1])
                answer = json.loads(clangd.stdout.read(size + 2))
                if answer.get("id") == number["id"]:
                    return answer["result"]
            return None

        call("initialize", {"capabilities": {}}, id=0)
        call("textDocument/didOpen", {"textDocument": opened})
        for method, (line, character) in requests.items():
            position = {"line": line, "character": character}
            yield call(
                f"textDocument/{method}", {"textDocument": document, "position": position}, id=1
            )
        clangd.kill()


@pytest.mark.parametrize("front_end", ["cmake", "scons"])
def test_editors_read_a_target_that_uses_onemkl(front_end):
    need(found_dpcpp().lib / "libmkl_sycl_blas.so")
    lists = """cmake_minimum_required(VERSION 3.25)
    project(editor CXX)
    find_package(MKL CONFIG REQUIRED)
    add_executable(app main.cpp)
    target_compile_options(app PRIVATE -fsycl-device-code-split=per_kernel)
    target_link_libraries(app PRIVATE MKL::MKL_SYCL)"""
    construct = """env = Environment(tools=['default', 'sycl', 'compilation_db'])
env.Append(CCFLAGS=['-qmkl', '-fsycl'], CXXFLAGS='-fsycl-targets=spir64 -fp-model=precise')
env.Object('main.cpp'), env.CompilationDatabase('b/compile_commands.json')"""
    source = "#include <sycl/sycl.hpp>\nvoid f(sycl::queue &q) {\nq.single_task([] {}).wait();\n}"
    write({"CMakeLists.txt": lists, "SConstruct": construct, "main.cpp": source})
    if front_end == "cmake":
        run(
            "cmake",
            "-B",
            "b",
            TOOLCHAIN,
            "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
            "-DCMAKE_CXX_FLAGS=-fsycl-targets=spir64",
        )
        run(need("clang-tidy-19"), "-p", "b", "--checks=-*,misc-unused-alias-decls", "main.cpp")
    else:
        run("scons", "b")
        defined, completed = ask_clangd(
            "main.cpp", "b", {"definition": (1, 14), "completion": (2, 8)}
        )
        assert defined[0]["uri"].endswith("sycl/queue.hpp")
        assert any("single_task" in item["label"] for item in completed["items"])
    check_in_editor("main.cpp", "b")
    (entry,) = json.loads(Path("b/compile_commands.json").read_text())
    assert "-DSYCL_TOOL_OPTION=-fsycl-targets=spir64" in entry["command"]
