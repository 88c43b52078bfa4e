"""Readers give back what was written."""

import random
import struct
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from sycl_tool.formats import bitcode, depfile, elf, finished_images, offload_binary, parts
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.symbols import Linkage
from sycl_tool.formats.target import Target
from sycl_tool.formats.view import View

from support import STORED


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


@pytest.mark.parametrize("is_damaged", [False, True])
def test_an_embedded_openmp_image_counts_only_if_it_is_whole(is_damaged):
    region = "__omp_offloading_1_2_main_l3"
    name = elf.NewSection(".rodata", region.encode() + b"\0", elf.SHF_ALLOC)
    image = elf.with_sections(elf.empty_object(), [name])
    constants = name._replace(data=image[:-100] if is_damaged else image)
    Path("a.o").write_bytes(elf.with_sections(elf.empty_object(), [constants]))
    binary = Binary.at(Path("a.o"))
    missing = finished_images.without_image(binary, finished_images.openmp_regions(binary))
    assert missing == ({region} if is_damaged else set())


def test_bitcode_symbols_can_be_renamed_and_weakened():
    part = Binary.at(STORED).parts[0]
    (kernel,) = part.kernels
    edited = bitcode.Module(part.data).edited({kernel: kernel * 9}, {kernel: bitcode.WEAK})
    assert parts.Part(part.target, edited, "").defines[kernel * 9].binding is Linkage.WEAK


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
