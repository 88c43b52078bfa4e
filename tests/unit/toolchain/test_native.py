from sycl_tool.toolchain import native

LISTING = """\
Platform [#1]:
    Name     : Level Zero
        Device [#0]:
        Type              : gpu
        Name              : Arc
        Architecture: intel_gpu_bmg_g21
Platform [#2]:
    Name     : OpenCL
        Device [#0]:
        Type       : cpu
        Name       : Xeon
        Device [#1]:
        Type       : gpu
        Name       : H100
        Architecture: nvidia_gpu_sm_90
"""


def test_a_device_that_cannot_be_built_for_gets_spir64():
    devices = native.devices_in(LISTING)
    choice = native.choice_for(devices, ["spir64_x86_64", "nvidia_gpu_sm_90"])
    assert choice == (("nvidia_gpu_sm_90", "spir64", "spir64_x86_64"), ("Arc", "Xeon", "H100"))


def test_a_machine_with_no_device_gets_spir64_and_is_told():
    assert str(native.choice_for([], [])).endswith("means spir64, since no device was found.")
