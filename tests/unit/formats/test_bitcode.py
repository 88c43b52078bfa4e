from sycl_tool.formats import bitcode, parts
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.symbols import Linkage

from support import STORED


def test_bitcode_symbols_can_be_renamed_and_weakened():
    part = Binary.at(STORED).parts[0]
    (kernel,) = part.kernels
    edited = bitcode.Module(part.data).edited({kernel: kernel * 9}, {kernel: bitcode.WEAK})
    assert parts.Part(part.target, edited, "").defines[kernel * 9].binding is Linkage.WEAK
