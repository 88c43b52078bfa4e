"""A program finds its device whatever loads first, and keeps its own libraries."""

import re
import sys
from pathlib import Path

import pytest

from support import (
    ROOT,
    SOURCES,
    caller,
    cxx,
    found_dpcpp,
    main_source,
    need,
    output_of,
    run,
    write,
)

SYSTEM_LOADER = "/usr/lib/x86_64-linux-gnu/libOpenCL.so.1"


@pytest.fixture
def library(built):
    cxx("-shared", built("one"), "-o", "libone.so")
    return Path("libone.so").absolute()


def from_python(library, first):
    script = f"import ctypes; {first}; print(ctypes.CDLL('{library}').one())"
    return run("env", "-i", sys.executable, "-c", script, ok=None).stdout.strip()


@pytest.mark.parametrize(
    "first",
    [
        "ctypes.CDLL('libstdc++.so.6')",
        "import zlib, numpy",
        f"ctypes.CDLL('{SYSTEM_LOADER}', ctypes.RTLD_GLOBAL).clGetPlatformIDs(0, None, b'1234')",
    ],
    ids=["libstdc++", "numpy", "OpenCL"],
)
def test_a_kernel_runs_from_python_after(library, first):
    need(SYSTEM_LOADER)
    assert from_python(library, first) == "1"


def test_a_plain_main_with_the_systems_opencl_loader(library):
    write({"main.cpp": "#include <iostream>\n" + main_source("one")})
    run("g++", "main.cpp", "-Wl,--no-as-needed", need(SYSTEM_LOADER), library)
    assert output_of("a.out") == "1"
    assert "finds a device" in run("sycl-tool", "doctor", "a.out").stdout


def test_the_systems_drivers_and_libraries_stay(built):
    driver = Path(need("/etc/OpenCL/vendors/intel.icd")).read_text().strip()
    cxx(caller("one"), built("one"), "-fopenmp", "-Wl,--no-as-needed", "-l:libz.so.1", "-lgomp")
    said = run("env", "-i", "LD_DEBUG=files", "./a.out")
    loaded = re.findall(r"calling init: (.*)", said.stderr)
    assert (said.stdout, driver in loaded) == ("1 ", True)
    own = [path for path in loaded if re.search(r"/lib(z|gomp|stdc\+\+|gcc_s)\.so", path)]
    assert len(own) == 4
    assert not [path for path in own if path.startswith(str(found_dpcpp().prefix))]


def test_a_plugin_is_closed_and_another_opened(library):
    defines = ["-DKERNEL_FUNCTION=one", "-DKERNEL_RESULT=20"]
    cxx("-fsycl", "-fPIC", "-shared", *defines, SOURCES / "kernel.cpp", "-o", "update.so")
    host = """#include <dlfcn.h>
#include <stdio.h>
static void ask(void) {
  void *plugin = dlopen("./libone.so", RTLD_NOW);
  printf("%d ", ((int (*)(void))dlsym(plugin, "one"))());
  dlclose(plugin);
}
int main(void) { ask(); rename("update.so", "libone.so"); ask(); }"""
    run("gcc", "-x", "c", "-", input=host)
    assert output_of("a.out") == "1 20"


def test_doctor_says_why_a_file_finds_no_device(library):
    env = {"ONEAPI_DEVICE_SELECTOR": "cuda:*"}
    assert "is 'cuda:*'" in run("sycl-tool", "doctor", library, env=env, ok=False).stderr
    run("gcc", caller())
    assert "has no SYCL" in run("sycl-tool", "doctor", "a.out", ok=False).stderr
    run("patchelf", "--remove-rpath", library)
    said = run("sycl-tool", "doctor", library, ok=False).stderr
    assert re.search(r"libsycl.so.\d+: cannot open .* `sycl-tool bundle`", said)


def test_a_toolchain_of_the_first_release_is_repaired_in_place(built):
    """That release let the solver choose, and gave programs an rpath to the whole of lib."""
    prefix = Path("old").absolute()
    packages = ["dpcpp_impl_linux-64=2025.3.2", "tbb=2023.0.0"]
    run(sys.executable, ROOT / ".ci/conda_install.py", prefix, *packages)
    env = {"SYCL_TOOL_COMPILER": prefix}
    cxx("-shared", built("one"), "-o", "libold.so", env=env)
    cxx(caller("one"), built("one"), "-o", "app", env=env)
    old, first = Path("libold.so").absolute(), "ctypes.CDLL('libstdc++.so.6')"
    assert f"{prefix}/lib/" in run("readelf", "-d", old).stdout
    assert from_python(old, first) == ""
    said = run("sycl-tool", "doctor", old, ok=False).stderr
    assert re.search(r"CXXABI_1.3.15' not found(.|\n)*sycl-tool install", said)

    assert "Updating" in run("sycl-tool", "install", "--prefix", prefix).stdout
    assert (output_of("app"), from_python(old, first)) == ("1", "1")
    cxx(caller("one"), built("one"), "-o", "app", env=env)
    assert f"{prefix}/sycl-tool/lib/" in run("readelf", "-d", "app").stdout
    assert output_of("app") == "1"
    assert "Updating" not in run("sycl-tool", "install", "--prefix", prefix).stdout
    run("rm", "-r", prefix)
