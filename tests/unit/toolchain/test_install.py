"""Finding DPC++, and the steps around the download. .ci/run does real installs."""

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


def test_the_order_of_the_search(monkeypatch, tmp_path):
    places = {
        "PATH": ("path/bin", "path"),
        "ONEAPI_ROOT": ("oneapi", "oneapi/compiler/latest"),
        "CONDA_PREFIX": ("conda", "conda"),
        "XDG_DATA_HOME": ("data", "data/sycl-tool/toolchains/dpcpp-1.2"),
    }
    monkeypatch.delenv("CMPLR_ROOT", raising=False)
    for variable, (value, prefix) in places.items():
        monkeypatch.setenv(variable, str(tmp_path / value))
        write(LAYOUT, prefix)
        Path(prefix, "bin/icpx").chmod(0o755)
    assert dpcpp.find("conda").prefix == tmp_path / "conda"
    for _, prefix in places.values():
        assert dpcpp.find("").prefix == tmp_path / prefix
        Path(prefix, "bin/icpx").unlink()


@pytest.mark.parametrize("name", ["icpx", "dpclang++"])
def test_a_projects_own_dpcpp_beats_the_setting(tmp_path, name):
    write(LAYOUT, "set")
    write({f"bin/{name}": "", "include/sycl/sycl.hpp": ""}, "own")
    own = tmp_path / "own/bin" / name
    own.chmod(0o755)
    assert dpcpp.find("set", "g++", str(own)).compiler == dpcpp.find("own").compiler == own


def test_a_oneapi_installations_libraries_are_found(tmp_path):
    write(LAYOUT, "oneapi/compiler/2025.3")
    write({"oneapi/mkl/latest/lib/libmkl_core.so": ""})
    found = dpcpp.find("oneapi/compiler/2025.3").library("libmkl_core.so")
    assert found == tmp_path / "oneapi/mkl/latest/lib/libmkl_core.so"
