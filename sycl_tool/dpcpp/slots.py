"""Reads the slots of include/sycl_tool/slots.hpp from a host object, and fills them."""

import os
import re
import struct
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from sycl_tool.dpcpp import names
from sycl_tool.dpcpp.integration import Kernel
from sycl_tool.errors import FormatError
from sycl_tool.formats import dwarf_types, notes
from sycl_tool.formats.elf import Elf
from sycl_tool.formats.layouts import Place, Type
from sycl_tool.formats.view import View

SECTION = ".rodata.sycl_table"
# The symbol of the table until it is filled.
PLACEHOLDER = "__sycl_tool_table"
_OURS = "_ZN11__sycl_tool12_GLOBAL__N_1"
_SLOT, _MARK, _VALUE = _OURS + "4slotI", _OURS + "4markI", "5valueE"
# An object has this symbol if it has code that can launch a kernel.
IS_READ = b"__sycl_tool_reads_a_slot\0"
# Not one of SYCL's own kernels, and not the type of a device variable.
_USERS_NAME = re.compile(rf"{_OURS}5namedI(?!N4sycl|NS_)".encode())
_UNKNOWN_SLOT = "the placeholder for a kernel's name is not as sycl-tool wrote it"
_UNFILLED = -1234567891
_MOST_READINGS = 256
# In a slot and in a mark, a number follows a pointer.
_NUMBER_AT = 8
_ENTRY = struct.Struct("<12i")
NO_KERNEL = Kernel("", [], False, Place("", 0, 0), "")


class Mark(NamedTuple):
    """A launch of a kernel, or the value of a device_global or a specialization constant."""

    symbol: str
    slot: str
    # The hash of DPC++'s name for the kernel, if DPC++ compiled the host code. Otherwise 0.
    stable_name: int
    object: Type


class Slots(NamedTuple):
    # Where in the object each slot lies, by its symbol.
    positions: dict[str, int]
    marks: list[Mark]


class Piece(NamedTuple):
    """Bytes of a kernel object that the device expects at another offset."""

    host: int
    device: int
    size: int


class Arrangement(NamedTuple):
    size: int
    pieces: tuple[Piece, ...]


class Filling(NamedTuple):
    kernel: Kernel
    arrangement: Arrangement | None = None


def may_launch(elf: Elf) -> bool:
    """Says whether the object has code that reads a slot, or a kernel that other code can name.

    An unnamed kernel, in an inline function that the file never uses, is neither.
    """
    names = elf.contents(".strtab")
    return IS_READ in names or bool(_USERS_NAME.search(names))


def read(elf: Elf, split: Elf | None) -> Slots:
    try:
        return _read(elf, split)
    except (LookupError, AttributeError, struct.error):
        raise FormatError("its debug information does not describe every kernel launch") from None


def _read(elf: Elf, split: Elf | None) -> Slots:
    # A sanitizer adds symbols with other endings.
    positions = {name: at for name, at in elf.positions(_OURS).items() if name.endswith(_VALUE)}
    slots = {name: at for name, at in positions.items() if name.startswith(_SLOT)}
    places = {at: name for name, at in positions.items() if name.startswith(_MARK)}
    if not places:
        return Slots(slots, [])
    slot_at = {at: name for name, at in slots.items()}
    pointers = elf.pointers(places)
    types = dwarf_types.variables(elf, split, "__sycl_tool", places)
    marks = []
    for at, symbol in places.items():
        (stable_name,) = elf.view.unpack(struct.Struct("<Q"), at + _NUMBER_AT, "a launch")
        holder = types[at].parts[-1].type.target
        launched = (holder.parts if holder else [])[0].type
        marks.append(Mark(symbol, slot_at[pointers[at]], stable_name, launched))
    return Slots(slots, marks)


def kernel_names(slot: str) -> list[str]:
    """Returns the names that a slot's kernel may have, if both compilers mangle its type alike."""
    mangled = slot.removeprefix(_SLOT).removesuffix("E" + _VALUE)
    return list(dict.fromkeys(islice(names.of_argument(mangled, earlier=3), _MOST_READINGS)))


def fill_object(data: bytes, slots: Slots, fillings: Mapping[str, Filling]) -> bytes:
    table, offsets = _table(fillings)
    filled = bytearray(data)
    for symbol, at in slots.positions.items():
        if struct.unpack_from("<i", data, at + _NUMBER_AT) != (_UNFILLED,):
            raise FormatError(_UNKNOWN_SLOT)
        struct.pack_into("<i", filled, at + _NUMBER_AT, offsets[symbol])
    elf = Elf(View.of_bytes(bytes(filled)))
    if [section.size for name, section in elf.sections if name == SECTION] != [4]:
        raise FormatError("it lacks the section for the table of kernels")
    return elf.replaced({SECTION: table})


def fill_assembly(text: str, name: str, fillings: Mapping[str, Filling]) -> str:
    table, offsets = _table(fillings)
    for symbol, offset in offsets.items():
        before, label, rest = text.partition(f"\n{symbol}:")
        # Clang writes the number without a sign.
        number = next((n for n in map(str, (_UNFILLED, _UNFILLED % 2**32)) if n in rest), "")
        if not number:
            raise FormatError(_UNKNOWN_SLOT)
        text = before + label + rest.replace(number, str(offset), 1)
    label = f"\n{PLACEHOLDER}:"
    if label not in text:
        raise FormatError(_UNKNOWN_SLOT)
    return text.replace(label, f"{label}\n\t.long {_words(table)}\n").replace(PLACEHOLDER, name)


def table_source(name: str, fillings: Mapping[str, Filling]) -> str:
    """Returns C++ that defines the table of the slots' contents, for an LTO build."""
    table, _ = _table(fillings, _keys(fillings))
    attributes = '__attribute__((weak, visibility("hidden")))'
    return f'extern "C" {{ {attributes} extern const int {name}[] = {{{_words(table)}}}; }}\n'


def table_digest(fillings: Mapping[str, Filling]) -> str:
    return notes.digest(_table(fillings)[0])


def entry_offsets(fillings: Mapping[str, Filling], *, lto: bool) -> list[int]:
    return list(_table(fillings, _keys(fillings) if lto else ())[1].values())


def _keys(slots: Iterable[str]) -> list[str]:
    """Returns the name that `typeid` gives each slot."""
    return [f"{symbol[2:].removesuffix(_VALUE)}E" for symbol in slots]


def _words(table: bytes) -> str:
    return ",".join(str(word) for (word,) in struct.iter_unpack("<i", table))


def _table(
    fillings: Mapping[str, Filling], keys: Sequence[str] = ()
) -> tuple[bytes, dict[str, int]]:
    """Returns the table of the slots' contents, and each slot's offset in it.

    The table starts with its size. With `keys`, an index follows.
    """
    table = bytearray(4 + 8 * len(keys))
    offsets = {}
    for symbol, filling in fillings.items():
        offsets[symbol] = len(table)
        table += _entry(filling)
    for row, (key, offset) in enumerate(zip(keys, offsets.values(), strict=False)):
        struct.pack_into("<ii", table, 4 + 8 * row, len(table), offset)
        table += _text(key)
    struct.pack_into("<i", table, 0, len(table))
    return bytes(table), offsets


def _entry(filling: Filling) -> bytes:
    kernel = filling.kernel
    size, pieces = filling.arrangement or Arrangement(0, ())
    blocks = [
        b"".join(struct.pack("<iii", *parameter) for parameter in kernel.parameters),
        b"".join(struct.pack("<iii", *piece) for piece in pieces),
        # A link knows a kernel's name by the zero before it.
        bytes(4),
        *map(_text, (kernel.name, kernel.place.file, kernel.function)),
    ]
    starts = [_ENTRY.size + sum(map(len, blocks[:index])) for index in range(len(blocks))]
    parameters_at, pieces_at, _, *texts_at = starts
    head = _ENTRY.pack(
        *texts_at, kernel.place.line, kernel.place.column, kernel.esimd,
        kernel.has_special_captures, len(kernel.parameters), parameters_at,
        size, len(pieces), pieces_at,
    )  # fmt: skip
    return head + b"".join(blocks)


def _text(text: str) -> bytes:
    data = os.fsencode(text)
    return data + bytes(4 - len(data) % 4)
