from pathlib import Path

import pytest

from sycl_tool.formats import elf, finished_images
from sycl_tool.formats.fat import Binary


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
