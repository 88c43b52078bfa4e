import os

from replay import read


def test_libs_names_the_run_time_by_path(sycl_tool, run_time):
    first, *_, last = sycl_tool("libs").split()
    assert (first, os.access(f"{last[2:]}ld", os.X_OK)) == (f"{run_time}/libsycl.so", True)
    folder = sycl_tool("libs --pkg-config-path").strip()
    assert "Version: 2025.3.2" in read(f"{folder}/sycl-tool.pc")
