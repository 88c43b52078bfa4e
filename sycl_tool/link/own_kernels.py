"""Makes each object's host code launch its kernels by the names that the link has given them."""

from collections import Counter
from collections.abc import Sequence

from sycl_tool import disk_cache
from sycl_tool.errors import SyclToolError
from sycl_tool.formats import elf, fat, launchers
from sycl_tool.formats.elf import Elf
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.inputs import reading
from sycl_tool.formats.view import View
from sycl_tool.link.host_side import HostLink, with_visibility
from sycl_tool.link.namesakes import Source
from sycl_tool.link.selection import Selection

_INTERMEDIATE_CODE = (".gnu.lto_", ".llvm.lto")


def separated(
    selection: Selection, sources: Sequence[Source], *, everything: bool
) -> dict[Binary, bytes]:
    """Returns edited copies of the objects whose launches the linker would merge with another's.

    With `everything`, that is each object with a new name, since other links are still to come.
    """
    tables = _tables_by_object([s for s in sources if s.rivals or (everything and s.new_names)])
    definitions: Counter[str] = Counter()
    unedited: set[str] = set()
    for binary in selection.taken if tables else ():
        definitions.update(binary.host_definitions)
        unedited.update(() if binary in tables else binary.host_definitions)
    edited = {}
    for binary, symbols in tables.items():
        names = _launchers(binary, symbols)
        if any(everything or definitions[name] > 1 for name in names):
            data = launchers.made_own(binary.elf, names, disk_cache.key(symbols)[:12], unedited)
            # Only its machine code has been edited.
            edited[binary] = Elf(View.of_bytes(data)).without(_is_intermediate_code)
    return edited


def refuse_merging(sources: Sequence[Source], fix: str) -> None:
    """Refuses a link that cannot use the edited copies, unless options explain the differences.

    One inline kernel has other code under other options, and then either copy of it will do.
    """
    for source in sources:
        for other in source.rivals:
            if source.options == other.options:
                raise SyclToolError(
                    f"{source.binary.label} and {other.binary.label} have different kernels of one "
                    f"name, and one would run in place of the other. {fix}"
                )


def tables_object(link: HostLink, selection: Selection, sources: Sequence[Source]) -> list[str]:
    """Returns the path of an object whose tables override the objects' own, in a list."""
    changed = [source for source in sources if source.new_names]
    tables = {s.table.symbol: s.table.renamed(s.new_names) for s in changed if s.table}
    if not tables:
        return []
    text = ""
    for symbol, data in tables.items():
        text += f'.section .rodata.{symbol},"a"\n.balign 4\n.globl {symbol}\n.hidden {symbol}\n'
        text += f".type {symbol},@object\n.size {symbol},{len(data)}\n"
        text += f"{symbol}: .byte {','.join(map(str, data))}\n"
    path = link.assembled(text + _bound_locally(link, selection, changed))
    listed = []
    for source in changed:
        for part in source.parts:
            renamed = [name for name in part.kernels if name in source.new_names]
            listed += [(part.target, source.new_names[name]) for name in renamed]
    path.write_bytes(elf.with_sections(path.read_bytes(), [fat.symbols_section(listed)]))
    return [str(path)]


def _bound_locally(link: HostLink, selection: Selection, sources: Sequence[Source]) -> str:
    """Returns assembly that keeps the loader from swapping one file's launches for another's."""
    names = [name for pair in _tables_by_object(sources).items() for name in _launchers(*pair)]
    if link.command.has("-shared"):
        return with_visibility("protected", names)
    theirs = {name for library in selection.shared for name in library.dynamic_definitions}
    return with_visibility("hidden", [name for name in names if name in theirs])


def _tables_by_object(sources: Sequence[Source]) -> dict[Binary, list[str]]:
    tables: dict[Binary, list[str]] = {}
    for source in sources:
        if source.table:
            tables.setdefault(source.binary, []).append(source.table.symbol)
    return tables


def _launchers(binary: Binary, tables: Sequence[str]) -> list[str]:
    with reading(binary.label):
        return launchers.find(binary.elf, tables)


def _is_intermediate_code(name: str, _: elf.Section) -> bool:
    return name.startswith(_INTERMEDIATE_CODE)
