from hypothesis import given
from hypothesis import strategies as st

from sycl_tool.formats import elf, parts
from sycl_tool.formats.fat import Binary

from support import STORED

SPIRV = b"\x03\x02\x23\x07" + bytes(16) + b"\x11\x00\x02\x00BC\xc0\xde"
PIECES = {"bitcode": Binary.at(STORED).parts[0].data, "SPIR-V": SPIRV, "ELF": elf.empty_object()}


@given(st.lists(st.sampled_from(list(PIECES)), min_size=1, max_size=5))
def test_joined_parts_split_where_they_were_joined(kinds):
    pieces = [PIECES[kind] for kind in kinds]
    assert list(parts.split(b"".join(pieces))) == pieces
