from pathlib import Path

import pytest

from sycl_tool.toolchain import dpcpp, installer

from support import write

LAYOUT = {
    "bin/icpx": "",
    "include/sycl/sycl.hpp": "",
    f"conda-meta/{installer.PACKAGE}-1.2-0.json": "",
    "conda-meta/tbb-2022.1.0-h4ce085d_0.json": "",
}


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
