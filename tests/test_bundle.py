"""Programs, libraries and wheels run where there is no toolchain."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import (
    NO_CACHE,
    ROOT,
    TOOLCHAIN,
    caller,
    copy_project,
    cxx,
    run,
    without_toolchain,
    write,
)


@pytest.fixture
def app(built):
    """A C program, whose kernel is in a library of the user's."""
    cxx("-shared", built("one"), "-Wl,-soname,libone.so.1", "-o", "libone.so.1")
    run("gcc", caller("one"), "libone.so.1", f"-Wl,-rpath,{Path.cwd()}", "-o", "app")
    return "app"


def bundle(*arguments, **options):
    return run("sycl-tool", "bundle", *arguments, **options)


def test_a_bundle_is_moved_and_runs_with_nothing_else(app):
    before = Path(app).read_bytes()
    said = bundle(app, "-o", "dist", "--cpu-device").stdout
    assert Path(app).read_bytes() == before
    assert all(part in said for part in ("lib/libone.so.1", "tbb: Apache-2.0", "no right"))
    assert list(Path("dist/share/sycl-tool/licences/intel").iterdir())
    names = {path.name for path in Path("dist/lib").rglob("*")}
    assert "libur_adapter_level_zero.so.0" in names
    assert not [name for name in names if name.startswith(("libstdc++", "libz.", "libsycl-jit"))]
    os.unlink("libone.so.1")
    moved = Path(shutil.move("dist", "déjà moved")).absolute()
    assert without_toolchain(moved / "bin/app").stdout == "1 "
    assert run("env", "-i", moved / "bin/app").stdout == "1 "


def test_a_bundle_replaces_a_bundle_and_has_a_device_only_on_request(app):
    bundle(app, "-o", "dist")
    bundle("libone.so.1", "-o", "dist")
    assert not Path("dist/bin/app").exists()
    said = run("sycl-tool", "doctor", "dist/lib/libone.so.1", ok=False).stderr
    assert "--cpu-device" in said


def test_bad_input_leaves_nothing(app):
    write({"text": "words", "full/mine": "kept", "not.whl": "words"})
    run("gcc", caller(name="plain.o"), "-o", "plain")
    Path("cut").write_bytes(Path(app).read_bytes()[:3000])
    os.rename("libone.so.1", "elsewhere.so")
    before = sorted(os.listdir())
    for words, cause in [
        (["text"], "text is not an ELF file"),
        (["plain"], "plain has no SYCL"),
        (["plain.o"], "not a linked file"),
        (["cut"], "cut: it is"),
        (["absent"], "absent does not exist"),
        (["not.whl"], "cannot unpack the wheel not.whl"),
        ([app], "app needs libone.so.1, which was not found"),
        (["elsewhere.so", "-o", "full"], "full already holds other files, such as mine"),
    ]:
        assert cause in bundle("-o", "new/dist", *words, ok=False).stderr
        assert (sorted(os.listdir()), os.listdir("full")) == (before, ["mine"])


def test_a_full_disk_or_an_interrupt_leaves_nothing(app):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    said = bundle(app, "-o", "dist", ok=False, preexec_fn=small_files).stderr
    assert "cannot write dist: File too large" in said
    assert not Path("dist").exists()
    child = subprocess.Popen(["sycl-tool", "bundle", app, "-o", "dist", "--cpu-device"])
    while not list(Path().glob("dist/*/*/lib/libsycl*")):
        assert child.poll() is None
        time.sleep(0.005)
    child.terminate()
    assert (child.wait(), Path("dist").exists()) == (-signal.SIGTERM, False)


def test_cmake_install_cpack_and_scons(built):
    objects = f"main.o {shutil.copy(built('one'), 'one.o')}"
    caller("one")
    write(
        {
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.25)\nproject(p CXX)\n"
            f"add_executable(app {objects})\n"
            "set_target_properties(app PROPERTIES LINKER_LANGUAGE CXX)\n"
            "install(FILES CMakeLists.txt DESTINATION share)\n"
            "sycl_tool_install_bundle(TARGETS app CPU_DEVICE)\n"
            "set(CPACK_PACKAGE_FILE_NAME p)\ninclude(CPack)",
            "SConstruct": "env = Environment(tools=['default', 'sycl'])\n"
            f"env.Bundle('dist', env.Program('app', Split('{objects}')), cpu_device=True)",
        }
    )
    run("cmake", "-B", "my build", "-G", "Ninja", TOOLCHAIN)
    run("ninja", "-C", "my build")
    run("cmake", "--install", "my build", "--prefix", "prefix")
    run("cpack", "-G", "External", "-D", "CPACK_EXTERNAL_ENABLE_STAGING=ON", cwd="my build")
    run("scons")
    assert "is up to date" in run("scons").stdout
    (packed,) = Path("my build/_CPack_Packages").glob("*/External/p")
    for folder in (Path("prefix"), packed, Path("dist")):
        assert without_toolchain(folder / "bin/app").stdout == "1 "
    run("scons", "-c")
    assert not Path("dist").exists()


def test_a_wheel_runs_on_intels_wheels_after_numpy():
    copy_project(ROOT / "samples/python-extension", "source")
    pip = [sys.executable, "-m", "pip"]
    offline = ["--no-build-isolation", "--no-deps", "--no-index"]
    run(*pip, "wheel", *offline, "-w", "built", "./source", env=NO_CACHE)
    repair = ["auditwheel", "repair", *Path("built").iterdir()]
    run(*repair, "--exclude", "libsycl*", "-w", "audited")
    assert "intel-sycl-rt~=" in bundle(*Path("audited").iterdir(), "-o", "dist").stdout
    (wheel,) = Path("dist").iterdir()
    assert ("manylinux" in wheel.name, wheel.stat().st_size < 1e6) == (True, True)
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    run(*pip, "--python", "venv/bin/python", "install", wheel, "numpy")
    script = "import numpy, squares; print(squares.total(100))"
    assert without_toolchain("venv/bin/python", "-c", script).stdout == "338350\n"
    shutil.rmtree("venv")
