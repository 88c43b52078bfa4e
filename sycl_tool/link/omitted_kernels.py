"""Reports the kernels that DPC++ silently omits from an image, as the device cannot run them."""

import os
from collections.abc import Iterable
from functools import partial

from sycl_tool import disk_cache
from sycl_tool.dpcpp import device_link
from sycl_tool.errors import SyclToolError, listed
from sycl_tool.formats import finished_images
from sycl_tool.formats.parts import Part
from sycl_tool.formats.target import JIT
from sycl_tool.link.groups import Group
from sycl_tool.reasons import Why
from sycl_tool.toolchain.demangle import demangle
from sycl_tool.workspace import Workspace


def accounted_for(workspace: Workspace, group: Group, image: bytes) -> bytes:
    """Returns the image, with an added section that lists any kernels that DPC++ omitted.

    It prints a note for kernels that the device cannot run. A kernel that is missing for
    another cause is an error.
    """
    if group.target.machine == JIT:
        return image
    missing = {}
    for member in group.members:
        for name in member.part.kernels:
            if name not in member.linkages and os.fsencode(name) + b"\0" not in image:
                missing[name] = member.part
    if not missing:
        return image
    target = group.target.name
    unfit = {name for part in set(missing.values()) for name in _unfit(workspace, part)}
    if lost := [name for name in missing if name not in unfit]:
        origins = ", ".join(dict.fromkeys(missing[name].origin for name in lost))
        raise SyclToolError(
            f"{origins}: DPC++ made no {target} image of these kernels, though the device can run "
            f"them:{_listed(lost)}\nTry the link without options for the device, such as "
            "-fsycl-device-code-split=off."
        )
    Why.KERNELS_LEFT_OUT.tell(
        f"DPC++ made no {target} image of these kernels, as they need a feature that the device "
        f"lacks. Launching one there throws.{_listed(missing)}"
    )
    return finished_images.with_left_out(image, missing)


def _unfit(workspace: Workspace, part: Part) -> list[str]:
    name = disk_cache.key("unfit", workspace.dpcpp.identity, part.target, part.digest)
    return workspace.cache.remember(name, partial(device_link.unfit_kernels, workspace, part))


def _listed(names: Iterable[str]) -> str:
    return listed(demangle(names).values())
