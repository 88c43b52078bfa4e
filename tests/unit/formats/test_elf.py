import io

from elftools.elf.elffile import ELFFile
from hypothesis import given, settings
from hypothesis import strategies as st

from sycl_tool.formats import elf
from sycl_tool.formats.view import View

from support import STORED


@settings(max_examples=20)
@given(st.lists(st.tuples(st.binary(min_size=1), st.sampled_from([1, 4, 8, 64])), max_size=30))
def test_added_sections_are_what_pyelftools_reads(contents):
    added = []
    for number, (data, alignment) in enumerate(contents):
        added.append(elf.NewSection(f".s{number}", data, alignment=alignment))
    edited = elf.with_sections(STORED.read_bytes(), added)
    ours, theirs = elf.Elf(View.of_bytes(edited)), ELFFile(io.BytesIO(edited))
    assert [name for name, _ in ours.sections] == [s.name for s in theirs.iter_sections()]
    assert all(theirs.get_section_by_name(new.name).data() == new.data for new in added)
    symbols = theirs.get_section_by_name(".symtab").iter_symbols()
    assert [s.name for s in ours.symbols()] == [s.name for s in symbols if s.name]
