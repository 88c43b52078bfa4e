"""Parsers give back what was written, and refuse damage with a message."""

import random
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from sycl_tool.formats import bitcode, depfile, elf, parts
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.symbols import Linkage
from sycl_tool.formats.target import Target
from sycl_tool.formats.view import View

from parsers import PARSERS, survive
from support import SOURCES, TESTS, archive, caller, cxx

STORED = TESTS / "stored/format-1.o"
DUMP = b"""         0 | struct __sycl_tool::dumped<1ULL, 2ULL, class (lambda at k.cpp:3:9)>
         0 |   class (lambda at k.cpp:3:9) object
         0 |     int * out
           | [sizeof=8, dsize=8, align=8]
k.cpp:3:9: error: no
x: a\\ b.h $$c.h
(lib.a)m.o
"""


def sample(name, built):
    bitcode_part = Binary.at(STORED).parts[0].data
    if name == "archive":
        return Path(
            archive("k.a", caller(name="a rather long member name.o"), caller())
        ).read_bytes()
    if name == "program":
        cxx(caller("stored"), STORED, "-s")
        return Path("a.out").read_bytes()
    if name == "parts":
        options = ["-fsycl-device-obj=spirv", "-DDEFINES=f", "-DCALLS=g"]
        cxx("-fsycl", "-c", *options, SOURCES / "function.cpp")
        return Binary.at(Path("function.o")).parts[0].data + bitcode_part + elf.empty_object()
    if name == "offload":
        return Binary.at(built("new")).parts[0].wrapper.whole[:200].ljust(8000, b"\0") * 2
    command = b"-fsycl -x c++ 'a b.cpp' -Wp,-MD,x -Wl,-r --output o -DSYCL_TOOL_JOBS=2 -Xlinker -s"
    fixed = {"object": STORED.read_bytes(), "bitcode": bitcode_part}
    return (fixed | {"command": command, "output": DUMP})[name]


def mutated(generator, data):
    data = bytearray(data)
    for _ in range(generator.randint(1, 4)):
        # Headers and tables lie at the two ends.
        near = generator.randrange(min(len(data), 300))
        at = generator.choice([near, len(data) - 1 - near, generator.randrange(len(data))])
        junk = generator.choice([generator.randbytes(1), b"\xff" * 8, b"\0" * 4, data[near:][:9]])
        data[at : at + len(junk)] = junk
    return bytes(data[: generator.randrange(len(data))] if generator.random() < 0.2 else data)


@pytest.mark.parametrize("name", PARSERS)
def test_damage_is_read_or_refused_and_never_crashes(name, built):
    generator, intact = random.Random(name), sample(name, built)
    original = survive(name, intact)
    assert original is not None
    results = [survive(name, mutated(generator, intact)) for _ in range(150)]
    assert any(result != original for result in results)


@pytest.mark.parametrize("path", sorted((TESTS / "fuzz-finds").glob("*")), ids=lambda p: p.name)
def test_what_fuzzing_found_is_refused(path):
    assert survive(path.name.partition("-")[0], path.read_bytes()) is None


def test_joined_parts_split_where_they_were_joined():
    generator = random.Random(1)
    spirv = b"\x03\x02\x23\x07" + bytes(16) + b"\x11\x00\x02\x00BC\xc0\xde"
    pool = [Binary.at(STORED).parts[0].data, spirv, elf.empty_object()]
    for _ in range(30):
        pieces = generator.choices(pool, k=generator.randint(1, 5))
        assert list(parts.split(b"".join(pieces))) == pieces


def test_added_sections_are_what_pyelftools_reads():
    generator = random.Random(2)
    added = [elf.NewSection(f".s{n}", generator.randbytes(n), alignment=8) for n in range(1, 30)]
    Path("new.o").write_bytes(elf.with_sections(STORED.read_bytes(), added))
    ours = elf.Elf(View.of_file("new.o"))
    with open("new.o", "rb") as file:
        theirs = ELFFile(file)
        assert [name for name, _ in ours.sections] == [s.name for s in theirs.iter_sections()]
        assert all(theirs.get_section_by_name(new.name).data() == new.data for new in added)
        symbols = theirs.get_section_by_name(".symtab").iter_symbols()
        assert [s.name for s in ours.symbols()] == [s.name for s in symbols if s.name]


def test_bitcode_symbols_can_be_renamed_and_weakened():
    part = Binary.at(STORED).parts[0]
    (kernel,) = part.kernels
    renamed = bitcode.Module(part.data).renamed({kernel: kernel.upper()})
    weakened = bitcode.Module(renamed).relinked({kernel.upper(): bitcode.WEAK})
    assert parts.Part(part.target, weakened, "").defines[kernel.upper()].binding is Linkage.WEAK


def test_depfiles_keep_any_path():
    generator = random.Random(3)
    for _ in range(200):
        paths = ["".join(generator.choices("ab $#é/", k=6)) + ".h" for _ in range(3)]
        assert depfile.prerequisites(depfile.render(["x"], paths).decode()) == paths


@pytest.mark.parametrize(
    ("bundle_id", "name"),
    [
        ("sycl-spir64-unknown-unknown", "spir64"),
        ("sycl-spir64_gen-unknown-unknown-pvc", "intel_gpu_pvc"),
        ("sycl-nvptx64-nvidia-cuda-sm_90", "nvidia_gpu_sm_90"),
        ("openmp-x86_64-pc-linux-gnu", "x86_64-pc-linux-gnu"),
    ],
)
def test_target_names(bundle_id, name):
    target = Target.from_bundle_id(bundle_id)
    assert (target.name, target.bundle_id) == (name, bundle_id)
