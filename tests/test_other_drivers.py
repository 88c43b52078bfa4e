"""Programs on other drivers and run times. `.ci/install-test-tools --all` brings them."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from support import (
    SOURCES,
    STRICT,
    SYCL,
    TOOLS,
    archive,
    caller,
    cxx,
    found_dpcpp,
    need,
    output_of,
    program,
    run,
    script,
    write,
)

pytestmark = pytest.mark.optional
GPUS = {"pvc": "intel_gpu_pvc", "dg2": "intel_gpu_dg2_g10", "bmg": "intel_gpu_bmg_g21"}
KERNEL = ["-DKERNEL_FUNCTION=one", "-DKERNEL_RESULT=1", SOURCES / "kernel.cpp"]


@pytest.fixture
def driver():
    """Intel's driver has a C library of its own, and so its own loader."""
    return Path(need(TOOLS / "intel-gpu/usr/lib/x86_64-linux-gnu"))


def launches_on(driver, gpu, path):
    """The simulated GPU takes kernels and their arguments, and executes nothing."""
    simulation = (
        f"ZE_ENABLE_ALT_DRIVERS={driver}/libze_intel_gpu.so.1 NEO_CACHE_PERSISTENT=0 "
        f"NEOReadDebugKeys=1 ProductFamilyOverride={gpu} SetCommandStreamReceiver=5 UseAubStream=0 "
        "HardwareInfoOverride=1x4x8 UseExternalAllocatorForSshAndDsh=0 SYCL_UR_TRACE=2 "
        "ONEAPI_DEVICE_SELECTOR=level_zero:* SYCL_UR_USE_LEVEL_ZERO_V2=0"
    )
    loader = [driver / "ld-linux-x86-64.so.2", "--library-path", driver]
    said = run("env", "-i", *simulation.split(), *loader, Path(path).absolute()).said
    return len(re.findall(r"<--- urEnqueueKernelLaunch.* -> UR_RESULT_SUCCESS", said))


@pytest.mark.parametrize("gpu", GPUS)
def test_kernels_launch_on_intels_driver(driver, built, gpu):
    cxx(caller("one", "two"), archive("libk.a", built("one"), built("two")), "-o", "app")
    assert launches_on(driver, gpu, "app") == 2
    run("sycl-tool", "bundle", "app", "-o", "dist")
    assert launches_on(driver, gpu, "dist/bin/app") == 2

    (ocloc,) = (driver / "../../bin").glob("ocloc-*")
    script(
        "tools/ocloc", f'exec {driver}/ld-linux-x86-64.so.2 --library-path {driver} {ocloc} "$@"'
    )
    env = {"PATH": f"{Path('tools').absolute()}:{os.environ['PATH']}", **STRICT}
    cxx(*SYCL, f"-fsycl-targets={GPUS[gpu]}", "-c", *KERNEL, env=env)
    cxx(caller("one"), archive("libahead.a", "kernel.o"), "-o", "ahead", env=env)
    assert launches_on(driver, gpu, "ahead") == 1
    listed = run("sycl-tool", "inspect", "--kernels", "--json", "ahead").stdout
    assert re.search(r'"registers": \d+', listed)


def test_an_esimd_kernel_launches_on_intels_driver(driver):
    body = "q.single_task([=]() SYCL_ESIMD_KERNEL {"
    body += "sycl::ext::intel::esimd::simd<int, 1>(1).copy_to(out); });"
    cxx(*SYCL, "-O2", program(body, "#include <sycl/ext/intel/esimd.hpp>"))
    assert [launches_on(driver, gpu, "a.out") for gpu in GPUS] == [1, 1, 1]


def test_pocl_executes_kernels_from_an_archive(built):
    env = {
        "OCL_ICD_VENDORS": need(TOOLS / "pocl/etc/OpenCL/vendors"),
        "SYCL_DEVICE_ALLOWLIST": "BackendName:opencl,DeviceVendorId:0x10006",
        "POCL_CACHE_DIR": Path("pocl").absolute(),
        "PATH": f"{TOOLS}/pocl/bin:{os.environ['PATH']}",
    }
    library = archive("libk.a", *map(built, ("one", "asks", "outer", "inner")))
    cxx(caller("one", "asks"), library)
    assert run("./a.out", env=env).stdout.strip() == output_of("a.out")
    for name in ("unnamed", "look_alikes"):
        cxx(*SYCL, SOURCES / f"{name}.cpp", env=STRICT)
        assert run("./a.out", env=env).stdout.strip() == output_of("a.out")
    assert list(Path("pocl").glob("**/*.so"))


@pytest.fixture
def run_time_of_2026():
    """Its headers and libraries, with today's compiler. The programs below have no kernel."""
    prefix = Path("2026").absolute()
    shutil.copytree(need(TOOLS / "run-time-2026"), prefix, copy_function=os.link)
    shutil.copytree(
        found_dpcpp().prefix / "bin/compiler",
        prefix / "bin/compiler",
        True,
        copy_function=os.link,
        dirs_exist_ok=True,
    )
    os.link(found_dpcpp().compiler, prefix / "bin/icpx")
    source = """#include <sycl/sycl.hpp>
    using namespace sycl;
    extern "C" int cpus() { return device::get_devices(info::device_type::cpu).size(); }"""
    write({"cpus.cpp": source})
    run("g++", "-w", "-fPIC", f"-I{prefix}/include", "-c", "cpus.cpp")
    sycl = [prefix / "lib/libsycl.so", f"-Wl,-rpath,{prefix}/lib"]
    run("g++", "-shared", "cpus.o", *sycl, "-o", "libcpus.so")
    yield prefix
    shutil.rmtree(prefix)


def test_a_bundle_and_a_wheel_find_the_cpu_under_the_run_time_of_2026(run_time_of_2026):
    env = {"SYCL_TOOL_COMPILER": run_time_of_2026}
    run("gcc", caller("cpus"), "-L.", "-lcpus", f"-Wl,-rpath,{Path.cwd()}", "-o", "app")
    run("sycl-tool", "bundle", "app", "-o", "dist", "--cpu-device", env=env)
    assert output_of("dist/bin/app") == "1"
    assert Path("dist/lib/libur_adapter_level_zero.so.0").exists()

    write({"w/w-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: w\nVersion: 1\n"})
    write({"w/w-1.dist-info/WHEEL": "Wheel-Version: 1.0\nTag: py3-none-linux_x86_64\n"})
    shutil.copy("libcpus.so", "w")
    run(sys.executable, "-m", "wheel", "pack", "w")
    run("sycl-tool", "bundle", *Path().glob("*.whl"), "-o", "wheels")
    packages = run_time_of_2026 / "lib/python3/site-packages"
    shutil.unpack_archive(*Path("wheels").iterdir(), packages, "zip")
    call = f"import ctypes; print(ctypes.CDLL('{packages}/libcpus.so').cpus())"
    assert run("env", "-i", sys.executable, "-c", call).stdout == "1\n"


def test_a_program_needs_no_setvars_in_the_layout_of_intels_installer(run_time_of_2026):
    own = Path("oneapi/compiler/latest").absolute()
    shutil.copytree(run_time_of_2026, own, copy_function=os.link)
    for component, pattern in {"umf": "libumf*", "tbb": "libtbb*", "tcm": "libhwloc*"}.items():
        folder = Path("oneapi", component, "latest/lib")
        folder.mkdir(parents=True)
        for path in (own / "lib").glob(pattern):
            path.rename(folder / path.name)
    env = {"SYCL_TOOL_COMPILER": own}
    cxx("-fsycl", caller("cpus"), "cpus.o", "-o", "app", env=env)
    assert output_of("app") == "1"
    assert "finds a device" in run("sycl-tool", "doctor", "app").stdout
    run("sycl-tool", "bundle", "app", "-o", "dist", "--cpu-device", env=env)
    shutil.rmtree("oneapi")
    assert output_of("dist/bin/app") == "1"
