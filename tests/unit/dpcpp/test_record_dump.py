import pytest

from sycl_tool.dpcpp import record_dump
from sycl_tool.errors import FormatError

from recordings import NAMED, each_version


@each_version
def test_the_dump_of_layouts(folder):
    text = (folder / "layouts.txt").read_text()
    dump = record_dump.parse(text)
    kernel = dump.objects[NAMED]
    assert [(m.name, m.offset) for m in kernel.members] == [("out", 0), ("data", 8), ("n", 16)]
    data = [(m.name, m.bit_offset, m.width) for m in kernel.members[1].type.target.members]
    assert data == [("tag", 0, 0), ("low", 8, 3), ("high", 11, 4), ("values", 32, 0)]
    assert (kernel.place.line, "Data" in dump.used) == (15, True)
    assert (kernel.head_end[1:], kernel.mangled) == ((15, 23), "_ZTSZ5namedPiP4DatasEUlvE_")
    with pytest.raises(FormatError):
        record_dump.parse(text.replace("::opened<", "::renamed<"))
