"""From a host link to the audited images of all its device code."""

from collections.abc import Sequence
from typing import NamedTuple

from sycl_tool.cmdline.command import parse_options
from sycl_tool.cmdline.table import Route
from sycl_tool.errors import SyclToolError
from sycl_tool.formats import elf, fat
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.target import OPENMP, SYCL, Target
from sycl_tool.link import audit, groups, openmp_images, runtime, sycl_images
from sycl_tool.link.host import HostLink
from sycl_tool.link.resolve import Resolution, host_symbols_to_force, resolve
from sycl_tool.link.selection import Selection, select
from sycl_tool.toolchain import targets

_BACK_END_OPTIONS = ("-Xs", "-Xsycl-target-backend", "-Xsycl-target-linker")


class DeviceCode(NamedTuple):
    selection: Selection
    resolutions: list[Resolution]

    def of(self, language: str) -> list[Resolution]:
        return [found for found in self.resolutions if found.target.language == language]


def gather(link: HostLink, lenders: Sequence[Binary] = (), *, whole: bool = False) -> DeviceCode:
    """`lenders` give device functions and no host code. `whole` takes members whole, if at all."""
    while True:
        selection = select(link)
        members = set(selection.spare if whole else ())
        selection.spare.extend(lenders)
        resolutions = resolve(selection, link.workspace.settings.targets)
        needed = host_symbols_to_force(resolutions, members)
        if set(needed) <= set(link.forced):
            return DeviceCode(selection, resolutions)
        link.forced += [name for name in needed if name not in link.forced]


def link_sycl(link: HostLink, code: DeviceCode) -> list[str]:
    """Returns what the host link must add."""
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
    exports = link.command.has("-fsycl-allow-device-")
    found = [
        group
        for resolution in code.of(SYCL)
        for group in groups.split(resolution, _given(link, resolution.target), exports=exports)
    ]
    images = sycl_images.build(workspace, found)
    # Another driver's shared library keeps no device parts, and leaves the rest to the run time.
    suppliers = {
        name: library.input.path
        for library in code.selection.shared
        if not library.parts
        for name in library.listed_device_symbols
    }
    needed = []
    for group, built in zip(found, images, strict=True):
        parts = [member.part for member in group.members]
        undefined = built.undefined + audit.undefined_variables(parts)
        if built.path:
            needed += [suppliers[name] for name in undefined if name in suppliers]
            undefined = [name for name in undefined if name not in suppliers]
        audit.refuse_undefined(undefined, parts, code.selection)
    kept = runtime.always_needed(list(dict.fromkeys(needed))) if needed else []
    return [*(str(built.path) for built in images), *kept]


def _given(link: HostLink, target: Target) -> list[tuple[str, ...]]:
    """The link's own options. Those for an unnamed back end mean the targets that it asks for."""
    settings = link.workspace.settings
    asked = not settings.targets or any(map(target.answers_to, settings.targets))
    return [
        option.words
        for option in (*link.command.options, *parse_options(settings.device_flags))
        if option.route is Route.DEVICE_LINK and (asked or option.name not in _BACK_END_OPTIONS)
    ]


def lend(link: HostLink, code: DeviceCode) -> list[str]:
    """Keeps a shared library's SYCL_EXTERNAL functions in it, for its users' kernels to link."""
    parts = {
        part: None
        for resolution in code.of(SYCL)
        for root in resolution.roots
        if root.has_external_functions
        for part in resolution.reachable(root)
    }
    if not parts:
        return []
    sections = [
        section._replace(name=fat.PRELINKED_PREFIX + section.name, flags=0, type=elf.SHT_PROGBITS)
        for section in fat.device_sections(list(parts))
        if section.name != fat.SYMBOLS_SECTION
    ]
    path = link.workspace.folder("lent") / "sycl-functions.o"
    path.write_bytes(elf.with_sections(elf.empty_object(), sections))
    return [str(path)]


def link_openmp(link: HostLink, code: DeviceCode) -> openmp_images.Images | None:
    parts = [part for resolution in code.of(OPENMP) for part in resolution.rank]
    if not parts:
        return None
    images = openmp_images.build(link.workspace, link.command, parts)
    audit.refuse_undefined(images.undefined, parts, code.selection)
    return images
