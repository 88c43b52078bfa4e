"""Lets kernels call the device functions of a shared library.

A library keeps the parts that define these functions, for later links against it. Where
the run time can link images, the library also holds an image of the functions, so a
program gets the new code when the library is rebuilt. Elsewhere a program gets copies,
and refuses to start with a library whose device code has changed since.
"""

from collections.abc import Container, Sequence

from sycl_tool.errors import SyclToolError
from sycl_tool.formats import elf, fat, inputs
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.parts import BITCODE, Part
from sycl_tool.formats.target import JIT
from sycl_tool.link import groups, sycl_images
from sycl_tool.link.device_options import chooser_for
from sycl_tool.link.host_side import HostLink
from sycl_tool.link.resolve import Resolution
from sycl_tool.link.selection import Selection
from sycl_tool.toolchain import probe

_EXPORT_OPTION = "-fsycl-allow-device-image-dependencies"
_HAS_IMAGE = ".sycl_exports"
# Anything in here is kept by --gc-sections, and with it the rest of its object.
_KEPT = '.section .init_array,"aw"\n.balign 8\n.quad {}\n'


def export(link: HostLink, selection: Selection, resolutions: Sequence[Resolution]) -> list[str]:
    """Returns the objects that keep a library's SYCL_EXTERNAL functions in it, for its users."""
    parts = [part for resolution in resolutions for part in _external_parts(resolution)]
    images = _image(link, selection, resolutions) if parts and link.command.has("-shared") else []
    theirs = {part for resolution in resolutions for part in borrowed(resolution, selection)}
    return [*images, *_keeping(link, parts, theirs, has_image=bool(images))]


def _image(link: HostLink, selection: Selection, resolutions: Sequence[Resolution]) -> list[str]:
    """Returns the path of an image of the library's SYCL_EXTERNAL functions, in a list.

    The list is empty if the image has undefined symbols or the run time cannot link it.
    """
    workspace = link.workspace
    resolution = next(filter(_can_export, resolutions), None)
    if not resolution or borrowed(resolution, selection):
        return []
    if not probe.takes_option(str(workspace.dpcpp.compiler), _EXPORT_OPTION, workspace.cache):
        return []
    chooser = chooser_for(link)
    chooser = chooser._replace(given=[*chooser.given, (_EXPORT_OPTION,)])
    group = groups.of_functions(resolution, _external_parts(resolution), chooser)
    (image,) = sycl_images.build(workspace, [group])
    return [] if image.undefined else [str(image.path)]


def _external_parts(resolution: Resolution) -> list[Part]:
    roots = (root for root in resolution.roots if root.has_external_functions)
    return list({part: None for root in roots for part in resolution.reachable(root)})


def _can_export(resolution: Resolution) -> bool:
    parts = _external_parts(resolution)
    is_plain = all(part.encoding == BITCODE and not part.has_state for part in parts)
    return bool(parts) and is_plain and resolution.target.machine == JIT


def _keeping(
    link: HostLink, parts: Sequence[Part], theirs: Container[Part], *, has_image: bool
) -> list[str]:
    """Returns the path of an object that stores these parts in the library, in a list.

    The object defines each part's `_guard` symbol, except for the parts in `theirs`, which
    come from other libraries.
    """
    if not parts:
        return []
    sections = [
        section._replace(name=fat.PRELINKED_PREFIX + section.name, flags=0, type=elf.SHT_PROGBITS)
        for section in fat.device_sections(parts)
        if section.name != inputs.SYMBOLS_SECTION
    ]
    if has_image:
        sections.append(elf.NewSection(_HAS_IMAGE, b"\1"))
    guards = dict.fromkeys(_guard(part) for part in parts if part not in theirs)
    text = "".join(f".weak {name}\n.type {name},@function\n{name}:\n" for name in guards)
    path = link.assembled(f".text\n{text}.Lkept: endbr64\nret\n{_KEPT.format('.Lkept')}")
    path.write_bytes(elf.with_sections(path.read_bytes(), sections))
    return [str(path)]


def suppliers(selection: Selection) -> dict[str, Binary]:
    """Maps each device symbol to the shared library that supplies it at run time.

    Only libraries with finished images and no linkable device code count.
    """
    bare = (library for library in selection.shared if not library.parts)
    return {name: library for library in bare for name in library.listed_device_symbols}


def borrowed(resolution: Resolution, selection: Selection) -> dict[Part, Binary]:
    return {part: holder for part, holder in resolution.added.items() if holder in selection.shared}


def can_leave_to_run_time(resolution: Resolution, selection: Selection) -> bool:
    """Says whether the run time can link the device functions of shared libraries.

    It can only if it would choose the same definitions as a host linker.
    """
    theirs = borrowed(resolution, selection)
    if resolution.target.machine != JIT or not all(
        library.elf.mentions(_HAS_IMAGE) for library in theirs.values()
    ):
        return False
    own = (part for part in resolution.rank if part not in theirs)
    if any(resolution.definitions[name] in theirs for part in own for name in part.out_of_line):
        return False
    for part, library in theirs.items():
        if any(provider not in theirs for provider in resolution.providers(part)):
            return False
        others = (other for other in selection.shared if other is not library)
        if any(other.listed_device_symbols.intersection(part.out_of_line) for other in others):
            return False
    return True


def guards(link: HostLink, copied: dict[Part, Binary]) -> list[str]:
    """Returns link arguments that tie a program to the libraries whose parts it copied.

    The program then fails to load if the device code of one of them has changed.
    """
    text, libraries = "", []
    for library in dict.fromkeys(copied.values()):
        names = {_guard(part) for part, holder in copied.items() if holder is library}
        if not names <= library.elf.dynamic_names():
            raise SyclToolError(
                f"{link.output} would get copies of device functions from {library.label}, and "
                "could not tell when they change, since that library does not export sycl_tool_*. "
                "Add that pattern to its version script, if it has one, and link it again."
            )
        # The library itself insists on those that it imports.
        own = names.difference(library.elf.undefined(elf.SHT_DYNSYM))
        text += "".join(_KEPT.format(name) for name in sorted(own))
        # A plugin cannot name its program as a library, and finds the symbols all the same.
        libraries += [] if library.elf.mentions(".interp") else [library.input.path]
    return [str(link.assembled(text)), *libraries] if text else []


def _guard(part: Part) -> str:
    """Returns the symbol that stands for a part's code.

    The loader prints this name when the library has changed.
    """
    return f"sycl_tool_link_again_since_device_code_changed_{part.digest}"
