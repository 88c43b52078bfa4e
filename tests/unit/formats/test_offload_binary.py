import struct

from sycl_tool.formats import offload_binary


def test_version_2_of_the_offload_binary_holds_several_entries():
    text = b"triple\0spir64-unknown-unknownFIRSTSECOND"
    strings_at, text_at = 32 + 3 * 40, 32 + 3 * 40 + 24
    entries = [(text_at + 29, 5), (0, 0), (text_at + 34, 6)]
    data = struct.pack("<4sIQQQ", b"\x10\xff\x10\xad", 2, text_at + len(text), 32, len(entries))
    data += b"".join(struct.pack("<HHIQQQQ", 2, 8, 0, strings_at, 1, *image) for image in entries)
    data += struct.pack("<QQQ", text_at, text_at + 7, 22) + text
    found = list(offload_binary.read_all(data))
    assert [(e.target.name, e.image) for e in found] == [
        ("spir64", b"FIRST"),
        ("spir64", b"SECOND"),
    ]
    assert [entry.image for entry in offload_binary.read_all(found[1].whole)] == [b"SECOND"]
