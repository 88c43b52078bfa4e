"""Reads from a finished image how large each kernel is, and which of a GPU's resources it takes."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from sycl_tool.errors import FormatError
from sycl_tool.formats import elf, spirv
from sycl_tool.formats.elf import Elf
from sycl_tool.formats.view import View

_EM_CUDA, _EM_AMDGPU = 190, 224
# In NVIDIA's .nv.info, each of these is followed by a symbol's number and the value.
_CUDA_REGISTERS, _CUDA_FRAME = b"\x04\x2f\x08\x00", b"\x04\x11\x08\x00"
_MSGPACK_SIZES = {0xCC: 1, 0xCD: 2, 0xCE: 4, 0xCF: 8}


class KernelCode(NamedTuple):
    """The size and resources of one kernel's code.

    A value is None where the image does not hold it, and all but `registers` count bytes.
    """

    size: int | None = None
    registers: int | None = None
    spills: int | None = None
    local_memory: int | None = None


def read(image: bytes) -> dict[str, KernelCode]:
    """Returns the size and resources of each kernel in an image, by the kernel's name.

    The result is empty for an unknown format, such as a compressed image.
    """
    if image.startswith(spirv.MAGIC):
        return {name: KernelCode(size) for name, size in spirv.kernel_sizes(image).items()}
    found: dict[str, KernelCode] = {}
    for inner in _elf_files(image):
        with suppress(FormatError, struct.error):
            readers = {_EM_CUDA: _nvidia, _EM_AMDGPU: _amd}
            is_intel_gpu = inner.mentions(".ze_info")
            found |= (_intel_gpu if is_intel_gpu else readers.get(inner.machine, _functions))(inner)
    return found


def _elf_files(image: bytes) -> Iterator[Elf]:
    """Yields the ELF files inside an image.

    Every back end wraps its machine code in a container of its own.
    """
    for match in re.finditer(elf.MAGIC + b"\x02\x01\x01", image):
        with suppress(FormatError):
            yield Elf(View.of_bytes(image[match.start() :]))


def _functions(file: Elf) -> dict[str, KernelCode]:
    return {name: KernelCode(size) for name, size in file.function_sizes().items()}


def _own_sections(file: Elf, prefix: str) -> dict[str, int]:
    named = (entry for entry in file.sections if entry[0].startswith(prefix))
    return {name.removeprefix(prefix): section.size for name, section in named}


def _intel_gpu(file: Elf) -> dict[str, KernelCode]:
    sizes, found = _own_sections(file, ".text."), {}
    for text in re.split(r"\n *- name: +", file.contents(".ze_info").decode(errors="replace"))[1:]:
        name = text.partition("\n")[0].strip("'\" ")
        numbers = {key: int(value) for key, value in re.findall(r"(\w+): +(\d+)\n", text)}
        if name in sizes and "grf_count" in numbers:
            scratch = re.search(r"usage: +(?:spill_fill_space|single_space)\s+size: +(\d+)", text)
            spills = numbers.get("spill_size", int(scratch[1]) if scratch else 0)
            found[name] = KernelCode(
                sizes[name], numbers["grf_count"], spills, numbers.get("slm_size", 0)
            )
    return found


def _nvidia(file: Elf) -> dict[str, KernelCode]:
    info, shared = file.contents(".nv.info"), _own_sections(file, ".nv.shared.")

    def attribute(tag: bytes, symbol: int) -> int | None:
        at = info.find(tag + struct.pack("<I", symbol))
        return struct.unpack_from("<I", info, at + 8)[0] if at >= 0 else None

    found = {}
    for section_name, section in file.sections:
        if section_name.startswith(".text."):
            name, symbol = section_name.removeprefix(".text."), section.info & 0xFFFFFF
            registers, frame = (attribute(tag, symbol) for tag in (_CUDA_REGISTERS, _CUDA_FRAME))
            found[name] = KernelCode(section.size, registers, frame, shared.get(name, 0))
    return found


def _amd(file: Elf) -> dict[str, KernelCode]:
    """Reads AMD's metadata note, which has one map for each kernel with its keys in alphabetical
    order.
    """
    sizes, found = file.function_sizes(), {}
    for text in file.contents(".note").split(b".group_segment_fixed_size")[1:]:
        name = next((name for name in sizes if f"{name}.kd".encode() in text), None)
        if name:
            registers, spilled = (
                _packed_number(text.partition(key)[2])
                for key in (b".vgpr_count", b".vgpr_spill_count")
            )
            found[name] = KernelCode(sizes[name], registers, 4 * spilled, _packed_number(text))
    return found


def _packed_number(data: bytes) -> int:
    """Reads the MessagePack integer at the start of the data."""
    (first,) = struct.unpack_from("B", data)
    size = _MSGPACK_SIZES.get(first)
    return int.from_bytes(data[1 : 1 + size], "big") if size else int(first)
