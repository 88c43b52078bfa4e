import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sycl_tool.errors import SyclToolError
from sycl_tool.toolchain import dpcpp, installer

from support import write

LAYOUT = {
    "bin/icpx": "",
    "include/sycl/sycl.hpp": "",
    f"conda-meta/{installer.PACKAGE}-1.2-0.json": "",
    "conda-meta/tbb-2022.1.0-h4ce085d_0.json": "",
}


@pytest.fixture
def downloads(monkeypatch):
    """Each download lays out the files that the search looks for, then does the next ending."""
    endings = []

    async def download(version, more, prefix, announce, source):
        write(LAYOUT, prefix)
        assert dpcpp.Dpcpp.at(prefix) is None
        endings.pop(0)()

    monkeypatch.setattr(installer, "_install", download)
    return endings


def interrupt():
    raise KeyboardInterrupt


def test_an_interrupted_install_does_not_look_installed(downloads, tmp_path):
    downloads += [interrupt, lambda: None]
    with pytest.raises(KeyboardInterrupt):
        installer.install("1.2", tmp_path, print, None)
    assert dpcpp.Dpcpp.at(tmp_path) is None
    assert installer.install("1.2", tmp_path, print, None).prefix == tmp_path


def test_two_installs_at_once_download_once(downloads, tmp_path):
    downloads.append(lambda: time.sleep(0.3))

    def one(_):
        with installer.locked(tmp_path):
            return installer.install("1.2", tmp_path, print, None)

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(one, range(2))
    assert first == second == dpcpp.Dpcpp.at(tmp_path)


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    write({"mine": "text"})
    with pytest.raises(SyclToolError, match="holds other files"):
        installer.install("1.2", tmp_path, print, None)
    assert Path("mine").read_text() == "text"
