from sycl_tool import settings
from sycl_tool.dpcpp import runtime_layout
from sycl_tool.ship import readiness
from sycl_tool.toolchain.dpcpp import Dpcpp


def test_a_target_is_said_to_compile_link_and_run_apart(tools, devices):
    tools.fail("-fsycl-link", "-fsycl-targets=intel_gpu_pvc", saying="ocloc: not found")
    toolchain, names = Dpcpp.at(tools.prefix), ["spir64", "intel_gpu_pvc", "nvidia_gpu_sm_80"]
    runtime_layout.lay_out(toolchain)
    cpu, intel, nvidia = dict(readiness.of_targets(toolchain, settings.load(), names)).values()
    assert cpu == "compiles; links; can run here"
    assert intel.startswith("compiles; does not link (it needs an ocloc")
    assert nvidia.startswith("compiles; links; cannot run here: the run time has no CUDA adapter")
