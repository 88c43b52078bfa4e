"""From a host link to the audited images of all its device code."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sycl_tool.cmdline.command import parse_options
from sycl_tool.cmdline.table import Route
from sycl_tool.errors import SyclToolError
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.parts import Part
from sycl_tool.formats.target import OPENMP, SYCL, Target
from sycl_tool.link import audit, disputed, groups, lending, openmp_images, runtime, sycl_images
from sycl_tool.link.groups import Group
from sycl_tool.link.host import HostLink
from sycl_tool.link.resolve import Resolution, host_symbols_to_force, resolve
from sycl_tool.link.selection import Selection, select
from sycl_tool.link.sycl_images import GroupImage
from sycl_tool.toolchain import probe, targets

_BACK_END_OPTIONS = ("-Xs", "-Xsycl-target-backend", "-Xsycl-target-linker")
_HUGE = ("-flink-huge-device-code", "-fsycl-link-huge-device-code")
_NOT_HUGE = "-fno-link-huge-device-code"


class Gathered(NamedTuple):
    # With what was learned on the way: its linker, and the members that it must take.
    link: HostLink
    selection: Selection
    resolutions: list[Resolution]

    def of(self, language: str) -> list[Resolution]:
        return [found for found in self.resolutions if found.target.language == language]


def gather(link: HostLink, lenders: Sequence[Binary] = (), *, whole: bool = False) -> Gathered:
    """`lenders` give device functions and no host code. `whole` takes members whole, if at all."""
    while True:
        selection = select(link)
        link = link._replace(linker=selection.linker)
        members = set(selection.spare if whole else ())
        selection = selection._replace(spare=[*selection.spare, *lenders])
        resolutions = resolve(selection, link.workspace.settings.targets)
        needed = host_symbols_to_force(resolutions, members)
        if set(needed) <= set(link.forced):
            return Gathered(link, selection, resolutions)
        link = link._replace(forced=tuple(dict.fromkeys((*link.forced, *needed))))


def link_sycl(code: Gathered, *, is_final: bool = True) -> list[str]:
    """Returns what the host link must add: if that ends in an object, only the images."""
    link, selection = code.link, code.selection
    for resolution in code.resolutions:
        if resolution.target.language not in (SYCL, OPENMP):
            raise SyclToolError(
                f"{resolution.roots[0].origin} holds {resolution.target.language} device code, "
                "and only SYCL and OpenMP can be linked. Link it with its own compiler."
            )
    audit.refuse_name_clashes(selection)
    disputed.refuse_shared_types(link, selection)
    if not code.of(SYCL):
        return []
    targets.check(link.workspace.dpcpp, link.workspace.settings.targets)
    suppliers = _suppliers(selection)
    copied: dict[Part, Binary] = {}
    found = []
    for resolution in code.of(SYCL):
        theirs = lending.borrowed(resolution, selection)
        if is_final and lending.can_leave_to_run_time(resolution, selection):
            suppliers |= {name: theirs[part] for part in theirs for name in part.defines}
            own = {name: p for name, p in resolution.definitions.items() if p not in theirs}
            resolution = replace(resolution, definitions=own)
        else:
            copied |= theirs
        exports = link.command.has("-fsycl-allow-device-")
        found += groups.split(resolution, _given(link, resolution.target), exports=exports)
    images = sycl_images.build(link.workspace, found)
    needed = [
        library.input.path
        for group, image in zip(found, images, strict=True)
        for library in _audited(group, image, suppliers, selection)
    ]
    paths = [str(image.path) for image in images]
    if not is_final:
        return paths
    kept = runtime.always_needed(list(dict.fromkeys(needed + lending.guards(link, copied))))
    return [*paths, *kept, *_placement(link, found)]


def _suppliers(selection: Selection) -> dict[str, Binary]:
    """Another driver's shared library keeps no device parts, and leaves all to the run time."""
    bare = (library for library in selection.shared if not library.parts)
    return {name: library for library in bare for name in library.listed_device_symbols}


def _audited(
    group: Group, image: GroupImage, suppliers: dict[str, Binary], selection: Selection
) -> list[Binary]:
    """Returns the libraries from which the run time must take what the image lacks."""
    parts = [member.part for member in group.members]
    undefined = image.undefined + audit.undefined_variables(parts)
    # Under some options DPC++ does not list what it leaves to the run time.
    wanted = [*undefined, *(name for part in parts for name in part.needs)]
    defined = {name for part in parts for name in part.defines}
    supplied = [n for n in wanted if n in suppliers and n not in defined] if image.path else []
    audit.refuse_undefined([name for name in undefined if name not in supplied], parts, selection)
    return [suppliers[name] for name in supplied]


def _given(link: HostLink, target: Target) -> list[tuple[str, ...]]:
    """The link's own options. Those for an unnamed back end mean the targets that it asks for."""
    settings = link.workspace.settings
    asked = not settings.targets or any(map(target.answers_to, settings.targets))
    for_device = list(
        parse_options([*settings.device_flags, *link.command.for_side("-Xarch_device")])
    )
    given = [
        option.words
        for option in (*link.command.options, *for_device)
        if option.route is Route.DEVICE_LINK and (asked or option.name not in _BACK_END_OPTIONS)
    ]
    return given + [("-Xarch_device", *o.words) for o in for_device if o.name == "-fsanitize"]


def _placement(link: HostLink, found: Sequence[Group]) -> list[str]:
    """Puts huge images last, where they do not part host code from host data."""
    choices = [o[0] for group in found for o in group.options if o[0] in (*_HUGE, _NOT_HUGE)]
    if not choices or choices[-1] == _NOT_HUGE:
        return []
    if not link.linker.can_insert_sections:
        raise SyclToolError(
            f"{choices[-1]} needs a linker script that {link.linker.name} cannot read. "
            "Link with -fuse-ld=bfd or -fuse-ld=lld."
        )
    script = link.workspace.folder("placement") / "images.ld"
    script.write_text(sycl_images.script_for_last_place({group.target for group in found}))
    return ["-Xlinker", f"--script={script}"]


def lend(code: Gathered) -> list[str]:
    """Keeps a shared library's SYCL_EXTERNAL functions in it, for its users' kernels."""
    parts = [part for resolution in code.of(SYCL) for part in lending.lent_by(resolution)]
    images = _exported(code) if parts and code.link.command.has("-shared") else []
    theirs = {part for found in code.of(SYCL) for part in lending.borrowed(found, code.selection)}
    return [*images, *lending.lend(code.link, parts, theirs, has_image=bool(images))]


def _exported(code: Gathered) -> list[str]:
    """An image of those functions, if it lacks nothing and this DPC++'s run time can link it."""
    workspace = code.link.workspace
    resolution = next(filter(lending.can_export, code.of(SYCL)), None)
    if not resolution or lending.borrowed(resolution, code.selection):
        return []
    compiler = str(workspace.dpcpp.compiler)
    if not probe.takes_option(compiler, lending.EXPORT_OPTION, workspace.cache):
        return []
    given = [*_given(code.link, resolution.target), (lending.EXPORT_OPTION,)]
    group = groups.of_functions(resolution, lending.lent_by(resolution), given)
    (image,) = sycl_images.build(workspace, [group])
    return [] if image.undefined else [str(image.path)]


def link_openmp(code: Gathered) -> openmp_images.OpenmpImages | None:
    parts = [part for resolution in code.of(OPENMP) for part in resolution.rank]
    if not parts:
        return None
    images = openmp_images.build(code.link.workspace, code.link.command, parts)
    audit.refuse_undefined(images.undefined, parts, code.selection)
    return images
