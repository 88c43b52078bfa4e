"""MPI, Conan, setuptools, CMake's own ways to combine sources, and gdb."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from support import (
    ROOT,
    SOURCES,
    STRICT,
    SYCL,
    TOOLCHAIN,
    copy_sources,
    cxx,
    kernel_source,
    main_source,
    need,
    output_of,
    program,
    report,
    run,
    write,
)

START = "cmake_minimum_required(VERSION 3.25)\nproject(p CXX)\n"
START += "set(CMAKE_POSITION_INDEPENDENT_CODE ON)\n"
RANKS = """#include "probe.hpp"
#include <mpi.h>
int main(int argc, char **argv) {
  int rank, sum;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int own = result_of([&](auto &q, int *out) {
    q.single_task([out, rank] { *out = ON_DEVICE(rank + 20); });
  });
  MPI_Reduce(&own, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) std::printf("%d", sum);
  MPI_Finalize();
}"""
# Both ranks stay on this machine, and talk through shared memory.
LAUNCHERS = {
    "mpich": ["mpirun.mpich", "-launcher", "fork", "-localhost", "127.0.0.1"],
    "openmpi": [
        "mpirun.openmpi",
        "--allow-run-as-root",
        "--oversubscribe",
        "--mca",
        "btl",
        "self,vader",
    ],
}


def sum_of_two_ranks(kind, app):
    return run(need(LAUNCHERS[kind][0]), *LAUNCHERS[kind][1:], "-n", "2", app).stdout


@pytest.mark.parametrize(
    ("kind", "compiler", "env"),
    [
        ("mpich", "sycl-c++", {"SYCL_TOOL_HOST_COMPILER": "mpicxx.mpich"}),
        ("mpich", "mpicxx.mpich", {"MPICH_CXX": "sycl-c++"}),
        ("openmpi", "mpicxx.openmpi", {"OMPI_CXX": "sycl-c++"}),
    ],
)
def test_mpi_wrappers(kind, compiler, env):
    need(f"mpicxx.{kind}")
    write({"main.cpp": RANKS})
    run(compiler, *SYCL, "main.cpp", env={**env, **STRICT})
    assert sum_of_two_ranks(kind, "./a.out") == "41"


def test_mpi_a_fetched_library_and_a_unity_build_under_cmake():
    lists = f"""find_package(MPI REQUIRED)
    include(FetchContent)
    FetchContent_Declare(k URL ${{CMAKE_SOURCE_DIR}}/k.tar)
    FetchContent_MakeAvailable(k)
    add_executable(ranks ranks.cpp)
    target_include_directories(ranks PRIVATE {SOURCES})
    target_link_libraries(ranks MPI::MPI_CXX)
    add_sycl_to_target(TARGET ranks)
    add_executable(app main.cpp)
    target_link_libraries(app k)"""
    launch = (
        "result_of([](auto &q, int *out) {{ q.single_task([=] {{ *out = ON_DEVICE({}); }}); }})"
    )
    head = f'#include "{SOURCES}/probe.hpp"\n'
    library = {
        "CMakeLists.txt": "add_library(k a.cpp b.cpp)\nadd_sycl_to_target(TARGET k)",
        "a.cpp": f"{head}int a() {{ return {launch.format(1)}; }}",
        "b.cpp": f'{head}int a();\nextern "C" int b() {{ return a() + {launch.format(20)}; }}',
    }
    write(library, "k")
    run("tar", "cf", "k.tar", "k")
    write({"CMakeLists.txt": START + lists, "ranks.cpp": RANKS, "main.cpp": main_source("b")})
    options = ["-DCMAKE_UNITY_BUILD=ON", f"-DMPI_CXX_COMPILER={need('mpicxx.mpich')}"]
    run("cmake", "-B", "b", "-G", "Ninja", TOOLCHAIN, *options, env=STRICT)
    run("ninja", "-C", "b")
    assert (output_of("b/app"), sum_of_two_ranks("mpich", "b/ranks")) == ("21", "41")
    assert all("unity" in entry["source"] for entry in report("b")["compiles"])


def test_a_conan_package_and_its_user():
    recipe = """from conan import ConanFile
from conan.tools.cmake import CMake
class Recipe(ConanFile):
    name, version, package_type = "kernels", "1.0", "static-library"
    settings = "os", "arch", "compiler", "build_type"
    generators, exports_sources = "CMakeToolchain", "*"
    def build(self):
        CMake(self).configure()
        CMake(self).build()
    def package(self):
        CMake(self).install()
    def package_info(self):
        self.cpp_info.libs, self.cpp_info.includedirs = ["k"], []"""
    library = "add_library(k k.cpp)\nadd_sycl_to_target(TARGET k)\ninstall(TARGETS k)"
    write(
        {
            "conanfile.py": recipe,
            "CMakeLists.txt": START + library,
            "k.cpp": kernel_source("one", 7),
        },
        "k",
    )
    user = "find_package(kernels REQUIRED)\nadd_executable(app main.cpp)\n"
    user += "target_link_libraries(app kernels::kernels)"
    wants = "[requires]\nkernels/1.0\n[generators]\nCMakeDeps\nCMakeToolchain"
    write(
        {"conanfile.txt": wants, "CMakeLists.txt": START + user, "main.cpp": main_source("one")},
        "u",
    )
    env = {"CONAN_HOME": Path("home").absolute(), **STRICT}
    ours = [
        "--no-remote",
        "-c",
        f"tools.cmake.cmaketoolchain:user_toolchain=['{ROOT}/cmake/toolchain.cmake']",
    ]
    run("conan", "profile", "detect", env=env)
    run("conan", "create", "k", *ours, env=env)
    run("conan", "install", "u", "-of", "b", *ours, env=env)
    run(
        "cmake",
        "-S",
        "u",
        "-B",
        "b",
        "--toolchain",
        Path("b/conan_toolchain.cmake").absolute(),
        "-DCMAKE_BUILD_TYPE=Release",
    )
    run("cmake", "--build", "b")
    assert output_of("b/app") == "7"


def test_setuptools_and_pybind11_to_a_bundled_wheel():
    module = """#include <pybind11/pybind11.h>
    #include "probe.hpp"
    PYBIND11_MODULE(sums, m) {
      m.def("total", [](int n) { return result_of([=](sycl::queue &q, int *out) {
        *out = 0;
        auto total = sycl::reduction(out, std::plus<>());
        q.parallel_for(n, total, [](auto i, auto &sum) { sum += ON_DEVICE(int(i[0])); });
      }); });
    }"""
    setup = """from pybind11.setup_helpers import Pybind11Extension
from setuptools import setup
flags = {"extra_compile_args": ["-fsycl", "-O1"], "cxx_std": 17}
setup(name="sums", version="1", ext_modules=[Pybind11Extension("sums", ["sums.cpp"], **flags)])"""
    write({"sums.cpp": module, "setup.py": setup})
    copy_sources()
    pip = [sys.executable, "-m", "pip"]
    env = {"CC": "sycl-c++", "CXX": "sycl-c++", **STRICT}
    run(
        *pip,
        "wheel",
        "--no-build-isolation",
        "--no-deps",
        "--no-index",
        "-w",
        "built",
        ".",
        env=env,
    )
    assert [entry["host_passes"] for entry in report("build")["compiles"]] == [1]
    run("sycl-tool", "bundle", *Path("built").iterdir(), "-o", "dist")
    # Intel's wheels would put their libraries two folders above the packages.
    shutil.unpack_archive(*Path("dist").iterdir(), "env/lib/python3/site-packages", "zip")
    runtime = Path(re.search(r"(\S+)/libsycl.so", run("sycl-tool", "libs").stdout)[1])
    for path in runtime.iterdir():
        Path("env/lib", path.name).symlink_to(path)
    call = "import sums; print(sums.total(100))"
    assert (
        run("env", "-i", sys.executable, "-c", call, cwd="env/lib/python3/site-packages").stdout
        == "4950\n"
    )


def test_gdb_stops_inside_a_kernel():
    cxx(
        *SYCL,
        "-g",
        "-O0",
        program("q.single_task([=] {\nint seen = ON_DEVICE(41);\n*out = seen;\n});"),
        env=STRICT,
    )
    commands = ["set breakpoint pending on", "break main.cpp:7", "run", "print seen"]
    said = run(need("gdb"), "-batch", *(f"-ex={command}" for command in commands), "a.out").stdout
    assert "$1 = 41" in said
