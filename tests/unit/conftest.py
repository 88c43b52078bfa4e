import os

import pytest

from sycl_tool import process

from replay import SOURCE, Replay, linked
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
