"""From a host link to the audited images of all its device code."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sycl_tool.cmdline.command import parse_options
from sycl_tool.cmdline.table import Route
from sycl_tool.errors import SyclToolError
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.target import OPENMP, SYCL
from sycl_tool.link import audit, groups, openmp_images, sycl_images
from sycl_tool.link.host import HostLink
from sycl_tool.link.resolve import Resolution, host_symbols_to_force, resolve
from sycl_tool.link.selection import Selection, select
from sycl_tool.toolchain import targets


class DeviceCode(NamedTuple):
    selection: Selection
    resolutions: list[Resolution]

    def of(self, language: str) -> list[Resolution]:
        return [found for found in self.resolutions if found.target.language == language]


def gather(link: HostLink, lenders: Sequence[Binary] = (), *, whole: bool = False) -> DeviceCode:
    """`lenders` give device functions and no host code. `whole` takes members whole, if at all."""
    asked = () if link.relocatable else link.workspace.settings.targets
    while True:
        selection = select(link)
        members = set(selection.spare if whole else ())
        selection.spare.extend(lenders)
        resolutions = resolve(selection, asked)
        needed = host_symbols_to_force(resolutions, members)
        if set(needed) <= set(link.forced):
            return DeviceCode(selection, resolutions)
        link.forced += [name for name in needed if name not in link.forced]


def link_sycl(link: HostLink, code: DeviceCode) -> list[Path]:
    workspace = link.workspace
    for resolution in code.resolutions:
        if resolution.target.language not in (SYCL, OPENMP):
            raise SyclToolError(
                f"{resolution.roots[0].origin} holds {resolution.target.language} device code, "
                "and only SYCL and OpenMP can be linked. Link it with its own compiler."
            )
    audit.refuse_name_clashes(code.selection)
    if not code.of(SYCL):
        return []
    targets.check(workspace.dpcpp, workspace.settings.targets)
    extra = (
        o for o in parse_options(workspace.settings.device_flags) if o.route is Route.DEVICE_LINK
    )
    given = [option.words for option in (*link.command.routed(Route.DEVICE_LINK), *extra)]
    exports = link.command.has("-shared", "-rdynamic")
    found = [g for r in code.of(SYCL) for g in groups.split(r, given, exports=exports)]
    images = sycl_images.build(workspace, found)
    supplied = {name for library in code.selection.shared for name in library.listed_device_symbols}
    for group, built in zip(found, images, strict=True):
        parts = [member.part for member in group.members]
        undefined = built.undefined + audit.undefined_variables(parts)
        if built.path:
            undefined = [name for name in undefined if name not in supplied]
        audit.refuse_undefined(undefined, parts, code.selection)
    return [built.path for built in images if built.path]


def link_openmp(link: HostLink, code: DeviceCode) -> openmp_images.Images | None:
    parts = [part for resolution in code.of(OPENMP) for part in resolution.rank]
    if not parts:
        return None
    images = openmp_images.build(link.workspace, link.command, parts)
    audit.refuse_undefined(images.undefined, parts, code.selection)
    return images
