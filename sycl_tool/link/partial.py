"""Links that end in an object: -r, -fsycl-link, and prelinked libraries."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from sycl_tool.cmdline.command import Command, parse_options
from sycl_tool.errors import SyclToolError
from sycl_tool.formats import elf, fat, inputs, notes
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.parts import Part
from sycl_tool.formats.target import OPENMP
from sycl_tool.link import device_side
from sycl_tool.link.host_side import HostLink
from sycl_tool.toolchain import binutils
from sycl_tool.workspace import Workspace


def link_partly(host: HostLink) -> None:
    code = device_side.gather(host, whole=True)
    with code.link.draft() as draft:
        code.link.run([], draft).relay()
        if code.selection.taken:
            _complete(draft, code, (part for r in code.resolutions for part in r.added))


def link_images_only(host: HostLink) -> None:
    images = device_side.link_sycl(
        device_side.with_own_names(device_side.gather(host)), is_final=False
    )
    empty = host.workspace.folder("empty") / "empty.o"
    empty.write_bytes(elf.empty_object())
    joined = HostLink.of(host.workspace, Command.parse(["-r", str(empty), "-o", host.output]))
    with joined.draft() as draft:
        joined.run(images, draft).relay()


def prelink(workspace: Workspace, command: Command) -> None:
    """Makes one object of host code and finished images, so that using any of it brings them in."""
    paths = [option.value for option in command.inputs]
    lenders = command.values("-fsycl-prelink-from=")
    for path in paths:
        for item in inputs.open_inputs(path):
            if item.member is None:
                Binary.open(item)
    whole = ["-Wl,--whole-archive"] if all(map(inputs.is_archive, paths)) else []
    options = (*parse_options(["-r", *whole]), *command.options)
    host = HostLink.of(workspace, Command(options, command.given, None))
    output = host.output
    items = (item for path in lenders for item in inputs.open_inputs(path))
    lent = [Binary.open(item) for item in items if inputs.is_offload_object(item)]
    code = device_side.with_own_names(device_side.gather(host, lent, whole=True), is_prelink=True)
    if openmp := code.of(OPENMP):
        raise SyclToolError(
            f"{openmp[0].roots[0].origin} has OpenMP offload code, whose images a program can "
            "register only once, so it cannot be prelinked. Link it with sycl-c++."
        )
    images = device_side.link_sycl(code, is_final=False)
    with host.draft() as draft:
        member = workspace.folder("prelinked") / f"{Path(output).stem.removeprefix('lib')}.o"
        code.link.run(images, member).relay()
        _complete(member, code, ())
        member.write_bytes(Binary.at(member).elf.edited([], _as_prelinked))
        if output.endswith(".a"):
            draft.unlink(missing_ok=True)
            words = [binutils.find("ar"), "rcsD", str(draft.absolute()), str(member)]
            workspace.run(words).check("ar")
        else:
            draft.write_bytes(member.read_bytes())


def _as_prelinked(name: str, section: elf.Section) -> str | None:
    return fat.PRELINKED_PREFIX + name if fat.is_device_section(name, section) else None


def _complete(path: Path, code: device_side.Gathered, added: Iterable[Part]) -> None:
    """Adds to a partly linked object the device parts and notes that the linker dropped.

    Link-time optimization drops the sections that it does not know.
    """
    linked = Binary.at(path)
    present = Counter((part.target, part.digest) for part in linked.parts)
    missing = []
    for part in (*(p for binary in code.selection.taken for p in binary.parts), *added):
        present[part.target, part.digest] -= 1
        if present[part.target, part.digest] < 0 and not part.prelinked:
            missing.append(part)
    if missing:
        lost = [part.note for part in missing if part.note and part.note not in linked.notes]
        once = [note for index, note in enumerate(lost) if note not in lost[:index]]
        path.write_bytes(linked.elf.edited([*fat.device_sections(missing), notes.section(once)]))
