import fcntl
import os
import sysconfig

import hypothesis
import pytest

from support import SOURCES, cxx, icpx

# Every run tries the same examples.
hypothesis.settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=["too_slow"]
)
hypothesis.settings.load_profile("seeded")

# name: (source, options). Most have the same options, and so one precompiled header.
_OBJECTS = {
    "one": ("kernel.cpp", "-DKERNEL_FUNCTION=one -DKERNEL_RESULT=1"),
    # Unoptimized, they define inline functions for which mold takes them on behalf of libsycl.so.
    "two": ("kernel.cpp", "-DKERNEL_FUNCTION=two -DKERNEL_RESULT=2 -O2"),
    "three": ("kernel.cpp", "-DKERNEL_FUNCTION=three -DKERNEL_RESULT=3 -O2"),
    "asks": ("kernel.cpp", "-DKERNEL_FUNCTION=asks -DKERNEL_CALLS=outer"),
    "asks_too": ("kernel.cpp", "-DKERNEL_FUNCTION=asks_too -DKERNEL_CALLS=outer"),
    "outer": ("function.cpp", "-DDEFINES=outer -DCALLS=inner"),
    "inner": ("function.cpp", "-DDEFINES=inner -DRETURNS=40"),
    "other_inner": ("function.cpp", "-DDEFINES=inner -DRETURNS=70"),
    "weak_inner": ("function.cpp", "-DDEFINES=inner -DRETURNS=90 -DWEAK"),
    "cpu": ("kernel.cpp", "-DKERNEL_FUNCTION=cpu -DKERNEL_RESULT=4 -fsycl-targets=spir64_x86_64"),
    "both": (
        "kernel.cpp",
        "-DKERNEL_FUNCTION=both -DKERNEL_RESULT=5 -fsycl-targets=spir64,spir64_x86_64",
    ),
    "new": ("kernel.cpp", "-DKERNEL_FUNCTION=newer -DKERNEL_RESULT=6 --offload-new-driver"),
    "lto": ("kernel.cpp", "-DKERNEL_FUNCTION=lto -DKERNEL_RESULT=7 -flto"),
    "bare": ("kernel.cpp", "-DKERNEL_FUNCTION=bare -DKERNEL_RESULT=8"),
    "bare_new": ("kernel.cpp", "-DKERNEL_FUNCTION=bare_new -DKERNEL_RESULT=9 --offload-new-driver"),
}


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """One folder for all workers."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session", autouse=True)
def _environment(shared):
    for name in [name for name in os.environ if name.startswith("SYCL_TOOL_")]:
        if name != "SYCL_TOOL_COMPILER":
            del os.environ[name]
    for name in ("MAKEFLAGS", "MAKELEVEL", "CXX", "CC"):
        os.environ.pop(name, None)
    os.environ["SYCL_TOOL_CACHE_DIR"] = str(shared / "cache")
    os.environ["XDG_STATE_HOME"] = str(shared / "state")
    os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def built(shared):
    """built("one") is a fat object, compiled once for the run. Bare icpx makes the bare ones."""

    def build(name):
        path = shared / f"{name}.o"
        with open(shared / f"{name}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not path.exists():
                source, options = _OBJECTS[name]
                words = ["-c", SOURCES / source, *options.split(), "-o", path]
                icpx(*words) if name.startswith("bare") else cxx("-fsycl", "-fPIC", *words)
        return path

    return build


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("CI") and not item.get_closest_marker("optional"):
        report.outcome = "failed"
        report.longrepr = f"in CI no test may skip: {report.longrepr}"
    return report
