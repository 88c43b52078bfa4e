"""With no network, as another user, under other people's Python, and from packages that move."""

import os
import re
import shutil
import tempfile
from ctypes.util import find_library
from pathlib import Path

import pytest

from support import (
    FUNCTION,
    NO_CACHE,
    PROJECTS,
    ROOT,
    SOURCES,
    TOOLCHAIN,
    TOOLS,
    archive,
    caller,
    copy_project,
    cxx,
    found_dpcpp,
    linker_option,
    main_source,
    need,
    output_of,
    run,
    write,
)


def offline(*command, **options):
    if run(need("unshare"), "-rn", "true", ok=None).returncode:
        pytest.skip("this kernel gives users no network namespace")
    return run("unshare", "-rn", *command, **options)


@pytest.fixture(scope="module")
def toolchain():
    """Installed with no network, in a folder that every user can read."""
    packages = need(TOOLS / "packages")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        offline("sycl-tool", "install", "--from", packages, "--prefix", f"{folder}/dpcpp")
        yield Path(folder, "dpcpp")


def test_a_damaged_package_leaves_no_toolchain():
    shutil.copytree(need(TOOLS / "packages"), "packages", copy_function=os.symlink)
    (damaged,) = Path("packages").glob("ocl-icd-2*")
    damaged.unlink()
    damaged.write_text("cut short")
    said = run("sycl-tool", "install", "--from", "packages", "--prefix", "new", ok=False).stderr
    assert (f"{damaged} is damaged" in said, Path("new").exists()) == (True, False)


def test_a_library_is_installed_moved_and_used_with_gxx_alone(toolchain):
    copy_project(PROJECTS / "cmake-package")
    env = {"SYCL_TOOL_COMPILER": toolchain, **NO_CACHE}
    offline("cmake", "-B", "build", "-G", "Ninja", TOOLCHAIN, env=env)
    offline("ninja", "-C", "build", env=env)
    offline("cmake", "--install", "build", "--prefix", Path("installed").absolute())
    shutil.rmtree("build")
    moved = Path("installed").rename("moved").absolute()
    texts = [path.read_text() for path in moved.glob("lib/*/**/*") if path.is_file()]
    assert not [text for text in texts if str(toolchain) in text or str(Path.cwd()) in text]

    # Its user has a toolchain somewhere else, and no sycl-tool.
    bare = ["env", "-i", "PATH=/usr/bin:/bin", f"SYCL_TOOL_COMPILER={found_dpcpp().compiler}"]
    words = ["-S", "consumer", "-B", "b", "-DLIBRARY=ready", f"-DCMAKE_PREFIX_PATH={moved}"]
    assert "needs the SYCL run time" in run(*bare[:3], "cmake", *words, ok=False).stderr
    offline(*bare, "cmake", *words)
    offline(*bare, "make", "-C", "b")
    assert (output_of("b/app"), str(toolchain) in run("readelf", "-d", "b/app").stdout) == (
        "2",
        False,
    )

    own = run("sycl-tool", "libs", "--pkg-config-path", env=env).stdout.strip()
    link = "g++ -DFUNCTION=ready main.cpp $(pkg-config --cflags --libs ready)"
    need("pkg-config")
    run("sh", "-c", link, env={"PKG_CONFIG_PATH": f"{moved}/lib/pkgconfig:{own}"})
    assert output_of("a.out") == "2"


def test_another_user_builds_with_no_right_to_write_anywhere_else(toolchain):
    if os.geteuid():
        pytest.skip("only root can become another user")
    shared, work = toolchain.parent, toolchain.parent / "work"
    shutil.copytree(ROOT / "sycl_tool", shared / "sycl_tool", symlinks=True)
    shutil.copytree(SOURCES, work)
    shutil.chown(work, "nobody")
    launch = [need("/usr/bin/python3"), "-I", "-S", shared / "sycl_tool/launch.py", "--", "g++"]
    write({"main.cpp": main_source("one")}, work)
    words = ["-fsycl", "-DKERNEL_FUNCTION=one", "-DKERNEL_RESULT=1", "kernel.cpp", "main.cpp"]
    bare = ["env", "-i", f"HOME={shared}", f"PATH=/usr/bin:/bin:{toolchain}/bin"]
    assert run(*bare, *launch, *words, cwd=work, user="nobody").said == ""
    assert run(*bare, "./a.out", cwd=work, user="nobody").stdout == "1 "


def test_an_adapter_is_added_only_if_it_fits_and_is_shipped(toolchain, built):
    install = ["sycl-tool", "install", "--prefix", toolchain, "--adapter"]
    write({"libur_adapter_cuda.so.0": "text", "old.c": "void urGetGlobalProcAddrTable(void) {}"})
    assert "not an ELF file" in run(*install, "libur_adapter_cuda.so.0", ok=False).stderr
    run("gcc", "-shared", "old.c", "-o", "libur_adapter_cuda.so.0")
    assert "does not fit" in run(*install, "libur_adapter_cuda.so.0", ok=False).stderr
    # Level Zero's has the same interface, and finds no device here either.
    shutil.copy(toolchain / "lib/libur_adapter_level_zero.so.0", "libur_adapter_cuda.so.0")
    run("patchelf", "--set-soname", "libur_adapter_cuda.so.0", "libur_adapter_cuda.so.0")
    offline(*install, "libur_adapter_cuda.so.0")
    cxx(caller("one"), built("one"), "-o", "app", env={"SYCL_TOOL_COMPILER": toolchain})
    run("sycl-tool", "bundle", "app", "-o", "dist")
    for app in ("./app", "dist/bin/app"):
        loaded = run("env", "-i", "LD_DEBUG=files", app, ok=None).stderr
        assert re.search(r"calling init: .*libur_adapter_cuda", loaded)
        # A driver of the system's may have loaded the system's copy first.
        folder = "" if find_library("ze_loader") else "private"
        assert re.search(rf"calling init: .*{folder}/libze_loader", loaded)


def test_no_python_variable_and_no_file_here_reaches_a_compile():
    trap = "raise SystemExit('imported')"
    write(dict.fromkeys(("json.py", "sitecustomize.py", "sycl_tool/__init__.py"), trap))
    write({"f.cpp": FUNCTION, "CMakeLists.txt": "project(p CXX)\nadd_library(k f.cpp)"})
    other = {"PYTHONHOME": Path.cwd(), "PYTHONPATH": Path.cwd(), "PYTHONINSPECT": "1"}
    assert cxx("-fsycl", "-c", "f.cpp", env=other).said == ""
    assert run("sycl-tool", "inspect", "f.o", env=other).stderr == ""
    cmake = need("/usr/bin/cmake")
    run(cmake, "-B", "b", TOOLCHAIN, "-DCMAKE_CXX_FLAGS=-fsycl", env=other)
    run(cmake, "--build", "b", env=other)
    passed = {name: str(value) for name, value in other.items()}
    text = f"env = Environment(tools=['default', 'sycl'])\nenv['ENV'].update({passed})\n"
    write({"s/SConstruct": text + "env.Object('f.cpp')", "s/f.cpp": FUNCTION})
    run("scons", cwd="s")


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_a_plain_link_of_an_archive_that_was_not_prelinked_fails(built, linker):
    link = f"g++ {linker_option(linker)} {caller('one', 'two')} $0 ready.a $(sycl-tool libs)"
    run("sycl-tool", "prelink", built("two"), "-o", "ready.a")
    said = run("sh", "-c", link, archive("libk.a", built("one")), ok=False).stderr
    assert re.search("kernels::one\n.*`sycl-tool prelink`", said)
    assert not Path("a.out").exists()
    run("sh", "-c", link.replace("g++", "sycl-c++"), "libk.a")
    run("sycl-tool", "prelink", "libk.a", "-o", "libready.a", "--pkg-config", "pc/ready.pc")
    run("sh", "-c", link, "libready.a")
    assert output_of("a.out") == "1 2"
    assert "${pcfiledir}/../libready.a" in Path("pc/ready.pc").read_text()


def test_a_prelinked_package_with_onemkl_serves_a_user_with_gxx_alone():
    need(found_dpcpp().lib / "libmkl_sycl_blas.so")
    start = "cmake_minimum_required(VERSION 3.25)\nproject(p CXX)\n"
    library = f"""find_package(MKL CONFIG REQUIRED)
    add_library(k STATIC {SOURCES}/gemm.cpp)
    target_link_libraries(k PRIVATE MKL::MKL_SYCL::BLAS)
    add_sycl_to_target(TARGET k PRELINK)
    install(TARGETS k EXPORT KConfig)
    install(EXPORT KConfig DESTINATION lib/cmake/K)"""
    user = "find_package(K REQUIRED)\nadd_executable(app main.cpp)\ntarget_link_libraries(app k)"
    old_policies = start.replace("3.25", "3.10")
    write({"CMakeLists.txt": old_policies + "add_subdirectory(k)", "k/CMakeLists.txt": library})
    write({"user/CMakeLists.txt": start + user})
    write({"user/main.cpp": '#include <cstdio>\nint gemm();\nint main() { printf("%d", gemm()); }'})
    run("cmake", "-B", "b", "-G", "Ninja", TOOLCHAIN, "-DCMAKE_INSTALL_PREFIX=prefix")
    run("ninja", "-C", "b", "install")
    moved = Path("prefix").rename("moved").absolute()
    assert str(found_dpcpp().prefix) not in (moved / "lib/cmake/K/KConfig.cmake").read_text()
    run("cmake", "-S", "user", "-B", "u", f"-DCMAKE_PREFIX_PATH={moved}")
    run("make", "-C", "u")
    assert output_of("u/app") == "19"
