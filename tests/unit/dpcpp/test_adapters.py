import pytest

from sycl_tool.dpcpp import adapters, runtime_layout
from sycl_tool.errors import SyclToolError
from sycl_tool.toolchain.dpcpp import Dpcpp

from replay import TABLE, linked


def test_an_adapter_is_added_only_if_it_fits_and_then_reaches_programs(tools, devices):
    toolchain, name = Dpcpp.at(tools.prefix), "libur_adapter_cuda.so.0"
    assert [runtime_layout.lay_out(toolchain), runtime_layout.lay_out(toolchain)] == [True, False]
    with pytest.raises(SyclToolError, match="is not an adapter"):
        adapters.add(toolchain, linked(name))
    with pytest.raises(SyclToolError, match="it has the function urGetNewProcAddrTable"):
        adapters.add(toolchain, linked(name, TABLE, TABLE.replace("Device", "New")))
    adapters.add(toolchain, linked(name, TABLE))
    assert runtime_layout.lay_out(toolchain)
    assert adapters.is_in(toolchain.runtime, "cuda")
