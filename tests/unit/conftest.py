import json
import os
from pathlib import Path

import pytest

from sycl_tool import process

from replay import LOADER, SOURCE, TABLE, Replay, linked
from support import write


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """A toolchain whose compilers give recorded answers, an empty cache, and launches.cpp."""
    replay = Replay(tmp_path / "tools")
    monkeypatch.setattr(process, "run", replay.run)
    monkeypatch.setattr(process, "become", replay.become)
    monkeypatch.setenv("PATH", f"{tmp_path}/tools/bin:{os.environ['PATH']}")
    monkeypatch.setenv("SYCL_TOOL_COMPILER", str(replay.prefix))
    monkeypatch.setenv("SYCL_TOOL_CACHE_DIR", f"{tmp_path}/cache")
    monkeypatch.setenv("XDG_DATA_HOME", f"{tmp_path}/data")
    write({"launches.cpp": SOURCE})
    return replay


@pytest.fixture
def run_time(tools):
    """Gives that toolchain a run time of empty libraries, and returns their folder."""
    lib = tools.prefix / "lib"
    loader = linked(lib / "libur_loader.so.0")
    (lib / "libsycl.so").symlink_to(linked(lib / "libsycl.so.8", loader, "-rpath=$ORIGIN").name)
    return lib


@pytest.fixture
def devices(tools, run_time, monkeypatch):
    """The devices that the run time will say it has."""
    found, answer = ["opencl:cpu"], tools.run

    def run(command, *arguments, **options):
        if not any(str(word).endswith("load_probe.py") for word in command):
            return answer(command, *arguments, **options)
        said = json.dumps({"devices": found, "parts": [], "errors": []})
        return process.Result(command, 0, said.encode(), b"")

    monkeypatch.setattr(process, "run", run)
    linked(run_time / "libur_adapter_opencl.so.0", TABLE, linked(run_time / "libhwloc.so.15"))
    linked(run_time / "intel-ocl-cpu/libintelocl.so")
    write({"licensing/terms.txt": "terms"}, tools.prefix)
    return found


@pytest.fixture
def app(tools, devices):
    own = linked("own/libown.so").absolute()
    tools.drive("-fsycl -c launches.cpp")
    options = f"-Wl,{','.join(LOADER)},-rpath,{own.parent},-u,x,--no-as-needed"
    tools.drive(f"launches.o {options} {own} {tools.prefix}/lib/libsycl.so -o app")
    return Path("app")
