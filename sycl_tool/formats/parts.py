"""A device part: one source file's code for one target, as bitcode, SPIR-V or an ELF object."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from sycl_tool.errors import FormatError
from sycl_tool.formats import bitcode, bitstream, elf, notes, spirv
from sycl_tool.formats.inputs import reading
from sycl_tool.formats.offload_binary import OffloadBinary
from sycl_tool.formats.symbols import DeviceSymbol, Linkage, Role
from sycl_tool.formats.target import Target
from sycl_tool.formats.view import View

BITCODE, SPIRV, ELF = "bitcode", "SPIR-V", "ELF"
_ENCODINGS = {bitstream.MAGIC: BITCODE, spirv.MAGIC: SPIRV, elf.MAGIC: ELF}
# A free function's kernel has the function's own symbol, with this in its first word.
FREE_FUNCTION = "__sycl_kernel_"
OPENMP_KERNEL_PREFIX = "__omp_offloading_"


@dataclass(frozen=True, eq=False)
class Part:
    target: Target
    data: bytes
    # The file or archive member that holds it, as messages name it.
    origin: str
    # Only the newer object format has this header around the code.
    wrapper: OffloadBinary | None = None
    note: notes.Note | None = None
    # Its image is already in its object. It is kept for other device code that calls into it.
    prelinked: bool = False
    # The names that a link gives its kernels. `symbols` has the new ones, and `data` the old.
    new_names: Mapping[str, str] = field(default_factory=dict)
    # Another part has other code for one of its kernels, and so perhaps for its inline functions.
    is_apart: bool = False

    @property
    def encoding(self) -> str:
        if self.data[:4] not in _ENCODINGS:
            raise _unknown_encoding()
        return _ENCODINGS[self.data[:4]]

    @cached_property
    def digest(self) -> str:
        return notes.digest(self.data)

    @cached_property
    def symbols(self) -> list[DeviceSymbol]:
        with reading(self.origin):
            if self.encoding == BITCODE:
                found = bitcode.Module(self.data).symbols
            elif self.encoding == SPIRV:
                found = spirv.symbols(self.data)
            else:
                found = [_elf_symbol(s) for s in elf.Elf(View.of_bytes(self.data)).symbols()]
        if self.new_names:
            found = [s._replace(name=self.new_names.get(s.name, s.name)) for s in found]
        return [symbol for symbol in found if not symbol.name.startswith("llvm.")]

    @cached_property
    def kernels(self) -> list[str]:
        return [
            s.name
            for s in self.symbols
            if s.exported and (s.role is Role.KERNEL or s.name.startswith(OPENMP_KERNEL_PREFIX))
        ]

    @cached_property
    def defines(self) -> dict[str, DeviceSymbol]:
        return {symbol.name: symbol for symbol in self.symbols if symbol.exported}

    @property
    def out_of_line(self) -> list[str]:
        """Returns the definitions that another part may override or clash with."""
        return [name for name, s in self.defines.items() if s.binding is not Linkage.INLINE]

    @cached_property
    def needs(self) -> list[str]:
        return [symbol.name for symbol in self.symbols if symbol.binding is Linkage.UNDEFINED]

    @property
    def has_external_functions(self) -> bool:
        exported = self.defines.values()
        return any(s.role is Role.FUNCTION and s.binding is not Linkage.INLINE for s in exported)

    @property
    def has_state(self) -> bool:
        """Says whether the part defines global data, and so must not be linked in twice."""
        return any(
            (s.role is Role.VARIABLE and s.binding is not Linkage.UNDEFINED)
            or (s.role is Role.CONSTANT and s.binding is Linkage.STRONG)
            for s in self.symbols
        )


def split(section: bytes) -> Iterator[bytes]:
    """Cuts apart the files that `ld -r` joined in one bundler section, with no sizes or padding."""
    start = 0
    while start < len(section):
        encoding = _ENCODINGS.get(section[start : start + 4])
        if encoding == BITCODE:
            size = bitstream.length(section, start)
        elif encoding == SPIRV:
            size = spirv.length(section, start, tuple(_ENCODINGS))
        elif encoding == ELF:
            rest = View.of_bytes(section).window(start, len(section) - start, "a device part")
            size = rest.window(0, elf.Elf(rest).length(), "a device part").size
        else:
            raise _unknown_encoding()
        yield section[start : start + size]
        start += size


def _unknown_encoding() -> FormatError:
    return FormatError("a device part is damaged: it is not bitcode, SPIR-V or ELF")


def _elf_symbol(symbol: elf.ElfSymbol) -> DeviceSymbol:
    bindings = {elf.STB_LOCAL: Linkage.LOCAL, elf.STB_GLOBAL: Linkage.STRONG}
    binding = bindings.get(symbol.binding, Linkage.WEAK) if symbol.defined else Linkage.UNDEFINED
    return DeviceSymbol(
        symbol.name, binding, Role.FUNCTION if symbol.type == elf.STT_FUNC else Role.CONSTANT
    )
