"""From a host link to the audited images of all its device code."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sycl_tool.cmdline.command import parse_options
from sycl_tool.cmdline.table import LEVELS, Route
from sycl_tool.errors import SyclToolError, say
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.parts import Part
from sycl_tool.formats.target import JIT, OPENMP, SYCL, Target
from sycl_tool.link import audit, disputed, groups, lending, openmp_images, runtime, sycl_images
from sycl_tool.link.device_options import ROUNDED, Chooser
from sycl_tool.link.groups import Group
from sycl_tool.link.host import HostLink
from sycl_tool.link.resolve import Resolution, host_symbols_to_force, resolve
from sycl_tool.link.selection import Selection, select
from sycl_tool.link.sycl_images import GroupImage
from sycl_tool.toolchain import probe, targets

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
        has_sycl = any(p.target.language == SYCL for b in selection.taken for p in b.parts)
        asked = link.workspace.settings.targets if has_sycl else ()
        resolutions = resolve(selection, [*map(_chooser(link).canonical, asked)])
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
    targets.options_for(link.workspace.dpcpp, link.workspace.settings.targets)
    chooser = _chooser(link)
    suppliers = _suppliers(selection)
    copied: dict[Part, Binary] = {}
    found = []
    for resolution in code.of(SYCL) + _for_missing_targets(code, chooser):
        theirs = lending.borrowed(resolution, selection)
        if is_final and lending.can_leave_to_run_time(resolution, selection):
            suppliers |= {name: theirs[part] for part in theirs for name in part.defines}
            own = {name: p for name, p in resolution.definitions.items() if p not in theirs}
            resolution = replace(resolution, definitions=own)
        else:
            copied |= theirs
        exports = link.command.has("-fsycl-allow-device-")
        found += groups.split(resolution, chooser, exports=exports)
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


def _chooser(link: HostLink) -> Chooser:
    workspace, command = link.workspace, link.command
    settings = workspace.settings
    for_device = list(parse_options([*settings.device_flags, *command.for_side("-Xarch_device")]))
    given = [
        option.words
        for option in (*command.options, *for_device)
        if option.route is Route.DEVICE_LINK or option.name in LEVELS
    ]
    given += [("-Xarch_device", *o.words) for o in for_device if o.name == "-fsanitize"]

    def can_round() -> bool:
        return probe.takes_option(str(workspace.dpcpp.compiler), ROUNDED[0], workspace.cache)

    def canonical(name: str) -> str:
        return targets.canonical(workspace.dpcpp, workspace.cache, name)

    return Chooser(given, settings.targets, functools.cache(canonical), functools.cache(can_round))


def _for_missing_targets(code: Gathered, chooser: Chooser) -> list[Resolution]:
    """Finds the targets that the link names and no object has. Intel's can be made from spir64."""
    parts = [p for b in code.selection.taken for p in b.parts if p.target.language == SYCL]
    held = {part.target for part in parts}
    named = chooser.asked if code.link.command.has("-fsycl-targets=") else ()
    generic = next((found for found in code.of(SYCL) if found.target.machine == JIT), None)
    made = []
    for name in named if any(part.kernels for part in parts) else ():
        wanted = chooser.canonical(name)
        is_intels = wanted.startswith("intel_gpu_")
        if any(t.answers_to(wanted) or (is_intels and t.name == "spir64_gen") for t in held):
            continue
        others = ", ".join(sorted({target.name for target in held}))
        cause = f"the link asks for {name}, but its objects were compiled for {others}"
        if not (generic and (is_intels or wanted.startswith("spir64_"))):
            raise SyclToolError(f"{cause}. Compile them with the same -fsycl-targets.")
        say("note", f"{cause}, so that image is made from their code for spir64.")
        machine, arch = ("spir64_gen", wanted[len("intel_gpu_") :]) if is_intels else (wanted, "")
        made.append(replace(generic, target=Target(SYCL, f"{machine}-unknown-unknown", arch)))
    return made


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
    chooser = _chooser(code.link)
    chooser = chooser._replace(given=[*chooser.given, (lending.EXPORT_OPTION,)])
    group = groups.of_functions(resolution, lending.lent_by(resolution), chooser)
    (image,) = sycl_images.build(workspace, [group])
    return [] if image.undefined else [str(image.path)]


def link_openmp(code: Gathered) -> openmp_images.OpenmpImages | None:
    parts = [part for resolution in code.of(OPENMP) for part in resolution.rank]
    if not parts:
        return None
    images = openmp_images.build(code.link.workspace, code.link.command, parts)
    audit.refuse_undefined(images.undefined, parts, code.selection)
    return images
