"""oneAPI's libraries with g++ as the compiler, and the next DPC++."""

import os
import re
import shutil
from pathlib import Path

import pytest

from support import (
    FUNCTION,
    NO_CACHE,
    STRICT,
    SYCL,
    TOOLCHAIN,
    TOOLS,
    archive,
    build_and_run,
    caller,
    copy_sources,
    cxx,
    found_dpcpp,
    host_compiler_of,
    need,
    output_of,
    program,
    run,
    script,
    steps_of,
    without_toolchain,
    write,
)

MAIN = '#include <cstdio>\nint gemm(), sorted();\nint main() { printf("%d %d", gemm(), sorted()); }'


@pytest.fixture
def sources():
    need(found_dpcpp().lib / "libmkl_sycl_blas.so")
    copy_sources("gemm.cpp", "sort.cpp")
    write({"main.cpp": MAIN})


def own_libraries_stay(program):
    loaded = run("env", "-i", "ldd", program).stdout
    return not re.search(rf"libstdc\+\+.*{re.escape(str(found_dpcpp().prefix))}", loaded)


WITH_ALL_OF_MKL = """#include <oneapi/mkl.hpp>
#include <cstdio>
namespace vm = oneapi::mkl::vm;
int main() {
  sycl::queue q;
  float *x = sycl::malloc_shared<float>(3, q);
  std::pair<float, float> sides{9, 16};
  x[0] = sides.first, x[1] = sides.second;
  vm::sqrt(q, 2, x, x, {}, vm::mode::ha | vm::mode::not_defined).wait();
  oneapi::mkl::blas::column_major::nrm2(q, 2, x, 1, x + 2).wait();
  float root;
  vsSqrt(1, x + 1, &root);
  std::printf("%g %g %d", x[2], root, VSL_BRNG_MT19937 > 0);
}"""


def test_a_file_reads_only_the_parts_of_mkl_that_it_names(sources):
    listing = '[[ "$*" == *" all.cpp -c "* ]] && g++ "${@:1:$#-4}" -E -o text'
    spy = script("spy", f'{listing}\nexec g++ "$@"')
    write({"all.cpp": WITH_ALL_OF_MKL})
    found = []
    for shortcuts in ("off", "on"):
        env = {"SYCL_TOOL_SHORTCUTS": shortcuts, **STRICT, **NO_CACHE}
        cxx(*SYCL, "-qmkl", f"-fsycl-host-compiler={spy}", "-MD", "-c", "all.cpp", env=env)
        read = {path for path in Path("all.d").read_text().split() if "mkl" in Path(path).name}
        symbols = run("nm", "-g", "--format=just-symbols", "all.o").stdout
        found.append((set(map(os.path.realpath, read)), symbols, Path("text").read_text()))
    (*whole, all_text), (*parts, text) = found
    assert parts == whole
    assert ("LAPACKE_dgesv" in all_text, "dgesv" in text) == (True, False)
    assert steps_of("all.o").count("host pass") == 1
    cxx("-fsycl", "-qmkl", "all.o")
    assert output_of("./a.out") == "5 2 1"


def test_a_projects_own_mkl_comes_before_the_toolchains(sources):
    write(
        {"mkl.hpp": '#include "oneapi/mkl/lapack.hpp"', "mkl/lapack.hpp": "int own = 3;"},
        "x/oneapi",
    )
    source = program(
        "q.single_task([=, n = own] { *out = ON_DEVICE(n); });", "#include <oneapi/mkl.hpp>"
    )
    assert build_and_run(source, "-isystem", "x", env=STRICT) == ("3", "")
    assert steps_of("main.o").count("host pass") == 1


def test_gemm_and_sort_under_scons_and_in_a_bundle(sources):
    sconstruct = """env = Environment(tools=['default', 'sycl'])
env.Append(CCFLAGS=['-qmkl', '-fPIC'], LINKFLAGS=['-qmkl'])
env.Program('app', ['main.cpp', env.Library('k', ['gemm.cpp', 'sort.cpp'])])"""
    write({"SConstruct": sconstruct})
    run("scons", "-j2", env=STRICT)
    assert (output_of("app"), own_libraries_stay("app")) == ("19 123", True)
    run("sycl-tool", "bundle", "app", "-o", "dist", "--cpu-device")
    assert without_toolchain("dist/bin/app").stdout == "19 123"
    assert not list(Path("dist/lib").glob("libmkl_sycl_rng*"))
    shutil.rmtree("dist")


def test_gemm_and_sort_under_cmake_stay_on_a_recent_gxx(sources):
    lists = """cmake_minimum_required(VERSION 3.25)
    project(p CXX)
    find_package(MKL CONFIG REQUIRED)
    find_package(oneDPL REQUIRED)
    add_library(k gemm.cpp sort.cpp)
    target_link_libraries(k PRIVATE MKL::MKL_SYCL::BLAS oneDPL)
    add_executable(app main.cpp)
    target_link_libraries(app k)"""
    write({"CMakeLists.txt": lists})
    recent = need(TOOLS / "gcc-15/bin/x86_64-conda-linux-gnu-g++")
    run("cmake", "-B", "b", "-G", "Ninja", TOOLCHAIN, f"-DCMAKE_CXX_COMPILER={recent}", env=STRICT)
    run("ninja", "-C", "b")
    assert (output_of("b/app"), own_libraries_stay("b/app")) == ("19 123", True)


def test_tbb_and_the_c_interface_of_mkl_without_sycl():
    need(found_dpcpp().lib / "libmkl_core.so")
    source = """#include <mkl_cblas.h>
    #include <tbb/global_control.h>
    #include <cstdio>
    int main() {
      tbb::global_control one(tbb::global_control::max_allowed_parallelism, 1);
      double x[] = {3, 4};
      printf("%g %zu", cblas_dnrm2(2, x, 1), sizeof(MKL_INT));
    }"""
    write({"main.cpp": source})
    cxx("-qmkl=sequential", "-qtbb", "main.cpp")
    assert (output_of("a.out"), own_libraries_stay("a.out")) == ("5 4", True)


def test_intels_own_compiler_gets_qmkl_as_it_is_in_plain_code():
    write({"plain.cpp": ""})
    env = {"SYCL_TOOL_HOST_COMPILER": found_dpcpp().compiler, "SYCL_TOOL_VERBOSE": "1"}
    said = cxx("-qmkl=sequential", "-c", "plain.cpp", env=env).stderr
    assert f"{found_dpcpp().compiler} -qmkl=sequential -c plain.cpp" in said.splitlines()


def test_a_missing_library_names_the_command_that_installs_it():
    env = {"SYCL_TOOL_COMPILER": need(TOOLS / "dpcpp-2024")}
    lists = "cmake_minimum_required(VERSION 3.25)\nproject(p CXX)\nfind_package(oneDPL REQUIRED)"
    write({"f.cpp": "#include <oneapi/mkl.hpp>\n" + FUNCTION, "CMakeLists.txt": lists})
    for words in (
        ["-fsycl", "-c", "f.cpp"],
        ["-qmkl", caller()],
        ["-fsycl", "main.o", "-lmkl_core"],
    ):
        assert "sycl-tool install --with mkl" in cxx(*words, env=env, ok=False).stderr
    said = run("cmake", "-B", "b", TOOLCHAIN, env=env, ok=False).stderr
    assert "sycl-tool install --with dpl" in said

    lists = lists.replace("REQUIRED", "REQUIRED PATHS own")
    write({"CMakeLists.txt": lists, "own/oneDPLConfig.cmake": "message(found-own)"})
    assert "found-own" in run("cmake", "-B", "b", TOOLCHAIN, env=env).stderr


@pytest.mark.parametrize("target", ["spir64", "spir64_x86_64"])
def test_an_older_dpcpp_cannot_hide_an_undefined_function(target):
    env = {"SYCL_TOOL_COMPILER": need(TOOLS / "dpcpp-2024"), "SYCL_TOOL_TARGETS": target}
    source = """SYCL_EXTERNAL int absent();
    template <class Name, class F> [[clang::sycl_kernel]] void launch(const F &f) { f(); }
    #ifdef __SYCL_DEVICE_ONLY__
    void f(int *out) { launch<class K>([=] { *out = absent(); }); }
    #endif"""
    write({"k.cpp": source})
    run(
        f"{env['SYCL_TOOL_COMPILER']}/bin/icpx",
        "-fsycl",
        f"-fsycl-targets={target}",
        "-w",
        "-c",
        "k.cpp",
    )
    said = cxx(
        caller(),
        "-Wl,--whole-archive",
        archive("k.a", "k.o"),
        "-Wl,--no-whole-archive",
        env=env,
        ok=False,
    )
    assert f"nothing defines absent() for {target}" in said.stderr


@pytest.fixture
def next_headers():
    """Today's compiler with the headers of oneAPI 2026."""
    headers = Path(need(TOOLS / "sycl-2026/include"))
    prefix, own = found_dpcpp().prefix, Path("next").absolute()
    for folder in ("bin", "include", "lib/clang"):
        (own / folder).parent.mkdir(parents=True, exist_ok=True)
        if run("cp", "-al", prefix / folder, own / folder, ok=None).returncode:
            run("cp", "-aT", prefix / folder, own / folder)
    shutil.rmtree(own / "include/sycl")
    for folder in ("sycl", "unified-runtime"):
        shutil.copytree(headers / folder, own / "include" / folder)
    yield own
    shutil.rmtree(own)


def test_the_headers_of_2026_keep_kernels_on_gxx_and_checked(next_headers):
    env = {"SYCL_TOOL_COMPILER": next_headers, **STRICT}
    launches = """q.single_task([=] { *out = 1; });
    q.submit([&](sycl::handler &h) { h.parallel_for<class K>(9, [=](auto) { *out = 2; }); });
    q.parallel_for(sycl::nd_range<1>(1, 1), [=](auto) { *out = s.a; });"""
    source = program(f"struct {{ int a; }} s{{}};\n{launches}", header="probe.hpp")
    assert "is newer than DPC++ 2025.3.2" in cxx(*SYCL, "-c", source, env=env).stderr
    assert host_compiler_of("main.o")[0].isdigit()

    # The third launch goes past the handler.
    program(f"struct {{ char pad[__GNUC__]; int a; }} s{{}};\n{launches}")
    said = cxx(*SYCL, "-c", source, env=env, ok=False).stderr
    assert ("lay out differently" in said, "is newer" in said) == (True, False)


def test_headers_that_no_hook_fits_are_never_passed_in_silence(next_headers):
    handler = next_headers / "include/sycl/handler.hpp"
    handler.write_text(handler.read_text().replace("== Info.KernelSize", "== (Info.KernelSize)"))
    source = program("q.single_task<class K>([=] { *out = 1; });")
    said = cxx(*SYCL, "-c", source, env={"SYCL_TOOL_COMPILER": next_headers}).stderr
    assert re.search("warning: main.cpp:5: .* cannot be checked with this version of DPC", said)


def test_mkl_finds_its_tbb_when_a_hint_leads_straight_to_it():
    prefix = found_dpcpp().prefix
    need(prefix / "lib/cmake/mkl")
    project = "cmake_minimum_required(VERSION 3.25)\nproject(p CXX)\n"
    project += f'set(MKL_ROOT "{prefix}")\nset(MKL_THREADING tbb_thread)\n'
    project += 'find_package(MKL REQUIRED HINTS "${MKL_ROOT}/lib/cmake/mkl")'
    write({"CMakeLists.txt": project})
    assert "sycl-tool/lib/libmkl_core.so" in run("cmake", "-B", "build", TOOLCHAIN).said
