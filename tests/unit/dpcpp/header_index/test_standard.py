import os
from pathlib import Path

import pytest

from sycl_tool import settings
from sycl_tool.dpcpp.header_index import standard
from sycl_tool.toolchain.host_compiler import Compiler
from sycl_tool.workspace import open_workspace

from support import write

VECTOR = """#ifndef VECTOR /* The guard
#define IN_A_COMMENT */
#include_next <stdlib.h>
int million = 1'000'000; const char *text = R"(
#define IN_A_STRING)";
#endif
"""


@pytest.fixture
def workspace(tools):
    with open_workspace(settings.load(), Compiler.parse("")) as opened:
        yield opened


@pytest.fixture
def folders():
    write({"c++/12/vector": VECTOR, "c++/12/target/bits/c++config.h": "#define RELEASE 12\n"})
    return [os.path.abspath(name) for name in ("c++/12", "c++/12/target", "include")]


def skeleton(workspace, folders, name):
    return Path(standard.of(workspace, folders).in_place_of(folders[0]), name)


def test_a_skeleton_has_the_directives_and_no_code(workspace, folders):
    lines = skeleton(workspace, folders, "vector").read_text().replace("\\\n", "").splitlines()
    directives = [line.strip() for line in lines[1:]]
    assert directives == ["#ifndef VECTOR", "#include_next <stdlib.h>", "#endif"]
    assert standard.of(workspace, folders).in_place_of(folders[2]) == folders[2]


def test_skeletons_are_kept_until_the_library_changes_or_they_are_damaged(workspace, folders):
    vector = skeleton(workspace, folders, "vector")
    whole, inode = vector.read_text(), vector.stat().st_ino
    assert skeleton(workspace, folders, "vector").stat().st_ino == inode
    vector.unlink()
    assert skeleton(workspace, folders, "vector").read_text() == whole
    write({"c++/12/format": "#define FORMAT\n"})
    assert "#define FORMAT" in skeleton(workspace, folders, "format").read_text()
    write({"c++/12/format": "#define FORMAT 2\n"})
    assert "#define FORMAT 2" in skeleton(workspace, folders, "format").read_text()
    os.unlink("c++/12/vector")
    assert not skeleton(workspace, folders, "vector").exists()


def test_a_scan_reads_the_headers_themselves_where_skeletons_would_not_do(workspace, folders):
    assert not standard.of(workspace, [folders[2], *folders[:2]])
    assert not standard.of(workspace, folders[:1])
    root = standard.of(workspace, folders).root
    (root / "seal").unlink()
    with workspace.cache.lock(root, wait=True):
        assert not standard.of(workspace, folders)


@pytest.mark.parametrize("spelled", ["/home/zoé", r"/home/zo\303\251", r"/a \"b\""])
def test_the_output_names_the_originals_however_a_path_is_escaped(spelled):
    output = '# 1 "a.cpp"\n# 1 "{0}/c++/map" 1 3\n#define A "b"\n# 9 "{0}/c++/map" 3\n'
    found = standard.Skeletons([], Path("/any/0123abc"))
    restored = found.with_originals(output.format(f"{spelled}/0123abc").encode())
    assert restored.decode() == output.format("")
