"""Fixes the image properties by which the run time finds virtual functions.

The run time reads their values as C strings, but DPC++ writes no terminating zero. So
whatever follows in memory becomes part of the name, and a kernel is built without its
functions.
"""

import struct

from sycl_tool.errors import FormatError
from sycl_tool.formats import elf
from sycl_tool.formats.view import View

_PROPERTIES = (b"virtual-functions-set\0", b"uses-virtual-functions-set\0")
_TABLES = ".data.rel.ro"
# A property is a pointer to its name, one to its value, a type and the value's size.
_VALUE_AT, _SIZE_AT = 8, 24


def with_ended_names(images: bytes) -> bytes:
    """Returns the images' object with each virtual-function property ended by a zero.

    Each property is pointed at a terminated copy of its value.
    """
    if not any(name in images for name in _PROPERTIES):
        return images
    file = elf.Elf(View.of_bytes(images))
    tables = bytearray(file.contents(_TABLES))
    entries = elf.RELOCATION.iter_unpack(file.contents(".rela" + _TABLES))
    pointers = {place: (info, addend) for place, info, addend in entries}
    targets = {place: file.address_in_file(*pointer) for place, pointer in pointers.items()}
    properties = [place for place, at in targets.items() if images.startswith(_PROPERTIES, at)]
    if not properties:
        raise FormatError(
            "cannot link device code with virtual functions, because sycl-tool does not recognize "
            "this DPC++'s table of them. Upgrade sycl-tool, or link with icpx."
        )
    start = dict(file.sections)[_TABLES].offset
    # Tables point at each other, which gives a relocation to their own section.
    own = next(info for info, _ in pointers.values() if file.address_in_file(info, 0) == start)
    for place in properties:
        (size,) = struct.unpack_from("<Q", tables, place + _SIZE_AT)
        value = targets[place + _VALUE_AT]
        pointers[place + _VALUE_AT] = own, len(tables)
        tables += images[value : value + size] + b"\0"
    relocations = b"".join(elf.RELOCATION.pack(place, *to) for place, to in pointers.items())
    return file.replaced({_TABLES: bytes(tables), ".rela" + _TABLES: relocations})
