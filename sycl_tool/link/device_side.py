"""Finds the device code that a host link needs, links it into images and checks them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sycl_tool.errors import SyclToolError
from sycl_tool.formats import shared_tables
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.inputs import reading
from sycl_tool.formats.parts import Part
from sycl_tool.formats.target import JIT, OPENMP, SYCL, Target
from sycl_tool.link import (
    audit,
    disputed,
    groups,
    image_scope,
    namesakes,
    openmp_images,
    own_kernels,
    runtime_libraries,
    shared_device_functions,
    substitutes,
    sycl_images,
)
from sycl_tool.link.device_options import Chooser, chooser_for
from sycl_tool.link.groups import Group
from sycl_tool.link.host_side import HostLink
from sycl_tool.link.resolve import Resolution, host_symbols_to_force, resolve
from sycl_tool.link.selection import Selection, select
from sycl_tool.link.sycl_images import GroupImage
from sycl_tool.reasons import Why
from sycl_tool.toolchain import targets

_HUGE = ("-flink-huge-device-code", "-fsycl-link-huge-device-code")
_NOT_HUGE = "-fno-link-huge-device-code"


class Gathered(NamedTuple):
    # The link, with what was learned on the way: its linker, and the members that it must take.
    link: HostLink
    selection: Selection
    resolutions: list[Resolution]
    # The objects that give kernels other names.
    renaming: Sequence[str] = ()

    def of(self, language: str) -> list[Resolution]:
        return [found for found in self.resolutions if found.target.language == language]


def gather(link: HostLink, lenders: Sequence[Binary] = (), *, whole: bool = False) -> Gathered:
    """Finds the device code that a link needs.

    `lenders` are further files that may supply device functions, but no host code. With
    `whole`, an archive member that supplies a device function has its host code linked too.
    """
    while True:
        selection = select(link)
        link = link._replace(linker=selection.linker)
        if faulty := substitutes.still_taken(link, selection):
            raise SyclToolError(
                f"{faulty.label} has a fault of the sycl-tool that compiled it, by which it would "
                f"launch another file's kernels. A link can mend that. {substitutes.FIX}"
            )
        if repaired := _repaired(selection):
            link = substitutes.substituted(link, repaired)
            continue
        members = set(selection.spare if whole else ())
        selection = selection._replace(spare=[*selection.spare, *lenders])
        resolutions = _resolved(link, selection)
        needed = host_symbols_to_force(resolutions, members)
        if set(needed) <= set(link.forced):
            return Gathered(link, selection, resolutions)
        link = link._replace(forced=tuple(dict.fromkeys((*link.forced, *needed))))


def _resolved(link: HostLink, selection: Selection) -> list[Resolution]:
    has_sycl = any(binary.sycl_parts for binary in selection.taken)
    asked = link.workspace.settings.targets if has_sycl else ()
    return resolve(selection, [*map(chooser_for(link).canonical, asked)])


def with_own_names(code: Gathered, *, is_prelink: bool = False) -> Gathered:
    """Returns the link with one name for each kernel's code, and one code for each name."""
    link, selection = code.link, code.selection
    audit.refuse_merged_host_code(selection)
    is_library = is_prelink or link.command.has("-shared")
    sources = namesakes.settle(selection, link.workspace.cache, is_library=is_library)
    if not any(source.new_names or source.rivals for source in sources):
        return code
    tables = own_kernels.tables_object(link, selection, sources)
    if edited := own_kernels.separated(selection, sources, everything=is_prelink):
        link = substitutes.substituted(link, edited)
        if link.command.has("-fsycl-link", "-fsycl-link="):
            own_kernels.refuse_merging(sources, "Rename one, or link them with sycl-c++.")
        elif unedited := substitutes.still_taken(link, select(link)):
            fix = f"A link can mend that in {unedited.input.path}. {substitutes.FIX}"
            own_kernels.refuse_merging(sources, fix)
    selection = namesakes.renamed(selection, sources)
    return Gathered(link, selection, _resolved(link, selection), tables)


def _repaired(selection: Selection) -> dict[Binary, bytes]:
    """Returns mended copies of the objects that an earlier release stored with a fault."""
    libraries = [b for b in selection.shared if shared_tables.SYMBOL in b.elf.dynamic_names()]
    if len(libraries) > 1:
        raise SyclToolError(
            f"{libraries[1].label} would launch the kernels of {libraries[0].label}, by a fault of "
            "the sycl-tool that linked them. Link both libraries again."
        )
    found = {}
    for binary in selection.taken:
        with reading(binary.label):
            if shared_tables.has_fault(binary.elf):
                found[binary] = shared_tables.repaired(binary.elf)
    return found


def link_sycl(code: Gathered, *, is_final: bool = True) -> list[str]:
    """Links the SYCL device code, and returns the arguments to add to the host link.

    Unless `is_final`, the link ends in an object, and only the images' paths are returned.
    """
    link, selection = code.link, code.selection
    for resolution in code.resolutions:
        if resolution.target.language not in (SYCL, OPENMP):
            raise SyclToolError(
                f"{resolution.roots[0].origin} holds {resolution.target.language} device code, "
                "and only SYCL and OpenMP can be linked. Link it with its own compiler."
            )
    disputed.refuse_shared_types(link, selection)
    if not code.of(SYCL):
        return []
    targets.options_for(link.workspace.dpcpp, link.workspace.settings.targets)
    chooser = chooser_for(link)
    suppliers = shared_device_functions.suppliers(selection)
    copied: dict[Part, Binary] = {}
    found = []
    for resolution in code.of(SYCL) + _for_missing_targets(code, chooser):
        image_scope.refuse_split(resolution, selection)
        theirs = shared_device_functions.borrowed(resolution, selection)
        if is_final and shared_device_functions.can_leave_to_run_time(resolution, selection):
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
    paths = [*(str(image.path) for image in images), *code.renaming]
    if not is_final:
        return paths
    kept = runtime_libraries.always_needed(
        list(dict.fromkeys(needed + shared_device_functions.guards(link, copied)))
    )
    return [*paths, *kept, *_placement(link, found)]


def _audited(
    group: Group, image: GroupImage, suppliers: dict[str, Binary], selection: Selection
) -> list[Binary]:
    """Returns the shared libraries that supply an image's missing symbols at run time.

    It raises an error for an undefined symbol that no library supplies.
    """
    parts = [member.part for member in group.members]
    undefined = image.undefined + audit.undefined_variables(parts)
    # Under some options DPC++ does not list what it leaves to the run time.
    wanted = [*undefined, *(name for part in parts for name in part.needs)]
    defined = {name for part in parts for name in part.defines}
    supplied = [n for n in wanted if n in suppliers and n not in defined] if image.path else []
    audit.refuse_undefined([name for name in undefined if name not in supplied], parts, selection)
    return [suppliers[name] for name in supplied]


def _for_missing_targets(code: Gathered, chooser: Chooser) -> list[Resolution]:
    """Returns resolutions for the targets that the link names and no object has.

    An Intel target is built from the spir64 code. Any other missing target is an error.
    """
    parts = [part for binary in code.selection.taken for part in binary.sycl_parts]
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
        Why.IMAGE_FROM_SPIR64.tell(f"{cause}, so that image is made from their code for spir64.")
        machine, arch = ("spir64_gen", wanted[len("intel_gpu_") :]) if is_intels else (wanted, "")
        made.append(replace(generic, target=Target(SYCL, f"{machine}-unknown-unknown", arch)))
    return made


def _placement(link: HostLink, found: Sequence[Group]) -> list[str]:
    """Returns the linker options that put the images last, if huge device code is enabled.

    Between the host's code and its data, huge images would overflow relocations.
    """
    choices = []
    for group in found:
        choices += [option[0] for option in group.options if option[0] in (*_HUGE, _NOT_HUGE)]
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


def link_openmp(code: Gathered) -> openmp_images.OpenmpImages | None:
    parts = [part for resolution in code.of(OPENMP) for part in resolution.rank]
    if not parts:
        return None
    images = openmp_images.build(code.link.workspace, code.link.command, parts)
    audit.refuse_undefined(images.undefined, parts, code.selection)
    return images
