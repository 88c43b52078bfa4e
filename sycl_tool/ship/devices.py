"""Says whether a target's images can run on the devices that a run time finds."""

from collections.abc import Collection
from pathlib import Path

from sycl_tool.dpcpp import adapters
from sycl_tool.formats import finished_images
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.target import SYCL, Target

# For each machine, the devices that run its images, and what gives such a device.
_RUNS_ON = {
    "spir64": (("opencl:cpu", "opencl:gpu", "level_zero:gpu"), "Intel's CPU device or GPU driver"),
    "spir64_x86_64": (("opencl:cpu",), "Intel's CPU device"),
    "spir64_gen": (("opencl:gpu", "level_zero:gpu"), "an Intel GPU with its driver"),
    "nvptx64": (("cuda:gpu",), "an NVIDIA GPU with its driver"),
    "amdgcn": (("hip:gpu",), "an AMD GPU with ROCm's run time"),
}


def targets_in(path: Path) -> list[Target]:
    found = (image.target for image in finished_images.images(Binary.at(path)))
    return [target for target in dict.fromkeys(found) if target.language == SYCL]


def missing_adapter(machine: str, folder: Path) -> str:
    """Returns a clause that names the adapter which a target needs and `folder` lacks.

    `machine` is the first field of the target's triple. Returns "" if nothing is lacking.
    """
    back_end = adapters.NEEDED_BY.get(machine)
    return adapters.lack(back_end) if back_end and not adapters.is_in(folder, back_end) else ""


def obstacle(machine: str, devices: Collection[str], folder: Path) -> str:
    """Returns a clause that says why a target's images cannot run on `devices`, or "".

    `machine` is the first field of the target's triple, and `folder` holds the run time.
    """
    fitting, source = _RUNS_ON.get(machine, (devices, ""))
    if any(device in devices for device in fitting):
        return ""
    return missing_adapter(machine, folder) or f"it needs {source}"
