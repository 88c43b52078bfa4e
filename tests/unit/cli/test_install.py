import pytest

from sycl_tool.errors import SyclToolError


def test_install_leaves_a_toolchain_of_someone_elses_alone(sycl_tool, tools):
    assert str(tools.prefix) in sycl_tool("install --if-missing")
    with pytest.raises(SyclToolError, match=r"did not install .* leaves it as it is"):
        sycl_tool("install --adapter libur_adapter_cuda.so.0")
