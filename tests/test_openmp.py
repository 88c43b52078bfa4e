"""OpenMP offload out of archives, with the old format (clang 13) and the new (clang 19)."""

import re

import pytest

from support import (
    LINKERS,
    OFFLOAD,
    ROOT,
    TESTS,
    TOOLCHAIN,
    archive,
    caller,
    copy_project,
    cxx,
    kernels_of,
    linker_option,
    openmp_compiler,
    output_of,
    run,
    write,
)

REGION = """#include <omp.h>
#pragma omp declare target
int helper(int);
#pragma omp end declare target
extern "C" int region() {
  int result = 0;
#pragma omp target map(from : result)
  {
    result = omp_is_initial_device() ? -1 : helper(20);
  }
  return result;
}
"""
HELPER = """#pragma omp declare target
int base = 2;
int helper(int x) { return base + 2 * x; }
#pragma omp end declare target
"""


@pytest.fixture(params=[13, 19], ids="clang-{}".format)
def clang(request, monkeypatch):
    monkeypatch.setenv("SYCL_TOOL_OPENMP_COMPILER", openmp_compiler(request.param))


@pytest.mark.parametrize("linker", LINKERS)
def test_a_c_region_in_an_archive(clang, linker):
    copy_project(TESTS / "cases/openmp_archive")
    cxx(*OFFLOAD, "-c", "where.c")
    library = archive("libwhere.a", "where.o")
    cxx(*OFFLOAD, linker_option(linker), "-Wl,--gc-sections", "main.c", library, "-o", "app")
    assert output_of("app") == "device"


def test_cxx_regions_partial_links_libraries_and_sycl(clang, built):
    write({"region.cpp": REGION, "helper.cpp": HELPER})
    cxx(*OFFLOAD, "-fPIC", "-O2", "-c", "region.cpp", "helper.cpp")
    library = archive("libomp_k.a", "region.o", "helper.o", built("one"))
    cxx(caller("region", "one"), library, "-o", "app")
    assert output_of("app") == "42 1"
    assert len(kernels_of("app")) == 2
    run("sycl-tool", "verify", "app")

    cxx("-r", "main.o", library, "-o", "all.o")
    cxx("all.o", "-o", "app")
    assert output_of("app") == "42 1"

    cxx("-shared", "-u", "region", library, "-o", "libregion.so")
    run("gcc", caller("region"), "-L.", "-lregion", "-Wl,-rpath,$ORIGIN", "-o", "app")
    assert output_of("app") == "42"

    said = cxx("main.o", archive("libalone.a", "region.o"), ok=False).stderr
    assert re.search(r"nothing defines helper\(int\).*libalone.a\(region.o\)", said)
    assert (
        "cannot be prelinked" in run("sycl-tool", "prelink", library, "-o", "p.a", ok=False).stderr
    )


def test_the_wrong_compiler_is_named():
    copy_project(TESTS / "cases/openmp_archive")
    assert "SYCL_TOOL_OPENMP_COMPILER" in cxx(*OFFLOAD, "-c", "where.c", ok=False).stderr
    cxx(*OFFLOAD, "-c", "where.c", env={"SYCL_TOOL_OPENMP_COMPILER": openmp_compiler(13)})
    said = cxx(
        "main.c", "where.o", env={"SYCL_TOOL_OPENMP_COMPILER": openmp_compiler(19)}, ok=False
    ).stderr
    assert "where.o was compiled by an older clang" in said


def test_the_sample(clang):
    copy_project(ROOT / "samples/openmp")
    run("scons")
    run("cmake", "-B", "build", "-G", "Ninja", TOOLCHAIN)
    run("ninja", "-C", "build")
    assert output_of("squares") == output_of("build/squares") == "sum 338350: ok"
    assert "no work to do" in run("ninja", "-C", "build").stdout


def test_an_scons_environment_with_both_languages(monkeypatch):
    write(
        {
            "region.cpp": REGION,
            "helper.cpp": HELPER,
            "SConstruct": f"env = Environment(tools=['default', 'sycl'], CCFLAGS={OFFLOAD}, "
            f"SYCL_OPENMP_COMPILER={openmp_compiler(19)!r})\n"
            "k = env.Library('k', ['region.cpp', 'helper.cpp'])\n"
            f"env.Program('app', [{caller('region')!r}, k])",
        }
    )
    run("scons")
    assert output_of("app") == "42"
