"""What a device link needs to know of a symbol, whatever format holds it."""

from enum import Enum, auto
from typing import NamedTuple


class Linkage(Enum):
    UNDEFINED = auto()
    LOCAL = auto()
    # Inline functions, templates and kernels, of which any copy will do.
    INLINE = auto()
    WEAK = auto()
    STRONG = auto()


class Role(Enum):
    KERNEL = auto()
    FUNCTION = auto()
    VARIABLE = auto()
    CONSTANT = auto()


class DeviceSymbol(NamedTuple):
    name: str
    binding: Linkage
    role: Role

    @property
    def exported(self) -> bool:
        return self.binding not in (Linkage.UNDEFINED, Linkage.LOCAL)
