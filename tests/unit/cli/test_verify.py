import pytest

from sycl_tool import checked_link
from sycl_tool.errors import SyclToolError

from replay import read
from support import archive


def test_a_link_without_us_is_caught_and_a_prelinked_archive_passes(sycl_tool):
    def plain_link(library):
        checked_link.link("scripts/ld", ["-shared", "--whole-archive", library, "-o", "plain.so"])

    archive("libonly.a", "launches.o")
    with pytest.raises(SyclToolError, match="first run `sycl-tool prelink`"):
        plain_link("libonly.a")
    sycl_tool("prelink libonly.a -o libready.a --pkg-config pc/ready.pc")
    plain_link("libready.a")
    assert "has an image" in sycl_tool("verify plain.so")
    assert "Libs: ${pcfiledir}/../libready.a" in read("pc/ready.pc")
