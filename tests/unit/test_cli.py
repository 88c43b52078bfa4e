"""The subcommands that read or finish what a build has made."""

import json
import os
import sys
from pathlib import Path

import pytest

from sycl_tool import checked_link, cli, configure, process
from sycl_tool.errors import SyclToolError
from sycl_tool.formats.fat import Binary

from replay import STEPS, read
from support import archive


@pytest.fixture
def sycl_tool(tools, run_time, monkeypatch, capfd):
    """Runs a subcommand after a small build, and returns what it printed."""
    monkeypatch.setattr(process, "run_main", lambda main: main())
    tools.drive("-fsycl -c launches.cpp")
    tools.drive("launches.o -pie -o app")
    archive("libk.a", "launches.o", "launches.cpp")

    def run(line):
        monkeypatch.setattr(sys, "argv", ["sycl-tool", *line.split()])
        capfd.readouterr()
        cli.main()
        return capfd.readouterr().out

    return run


def test_inspect_shows_each_member_with_its_parts_and_kernels(sycl_tool):
    fat, other = json.loads(sycl_tool("inspect libk.a --json"))["members"]
    assert (other["kind"], [part["target"] for part in fat["parts"]]) == ("other", ["spir64"])
    assert "named(int*, Pair)::Sum" in sycl_tool("inspect libk.a")
    assert "sycl spir64: image" in sycl_tool("inspect app")


def test_the_kernels_of_a_program_have_places_and_sizes(sycl_tool):
    rows = json.loads(sycl_tool("inspect app --kernels --json"))["kernels"]
    assert sorted(row["line"] for row in rows) == [29, 32]
    assert all(row["targets"][0]["size"] for row in rows)
    assert "launches.cpp:32" in sycl_tool("inspect libk.a --kernels")


def test_unbundle_writes_the_device_code_and_the_host_code(sycl_tool):
    device, host = map(Path, sycl_tool("unbundle libk.a -o parts").split())
    assert device.read_bytes() == (STEPS / "device.bc").read_bytes()
    assert Binary.at(host).parts == []
    with pytest.raises(SyclToolError, match="app is already linked"):
        sycl_tool("unbundle app -o parts")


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


def test_libs_names_the_run_time_by_path(sycl_tool, run_time):
    first, *_, last = sycl_tool("libs").split()
    assert (first, os.access(f"{last[2:]}ld", os.X_OK)) == (f"{run_time}/libsycl.so", True)
    folder = sycl_tool("libs --pkg-config-path").strip()
    assert "Version: 2025.3.2" in read(f"{folder}/sycl-tool.pc")


def test_the_report_counts_files_and_groups_their_reasons(sycl_tool):
    said = " ".join(sycl_tool("report --trace trace.json").split())
    assert "Files with device code 1 on the host compiler 1" in said
    assert "needs-text: 1 file, first at launches.cpp" in said
    assert "link app" in read("trace.json")
    Path("empty").mkdir()
    assert "no records" in sycl_tool("report empty")


def test_the_cache_shows_its_entries_until_it_is_cleared(sycl_tool):
    assert "images 1 " in " ".join(sycl_tool("cache").split())
    sycl_tool("cache --clear")
    assert "images 0 " in " ".join(sycl_tool("cache").split())


def test_install_leaves_a_toolchain_of_someone_elses_alone(sycl_tool, tools):
    assert str(tools.prefix) in sycl_tool("install --if-missing")
    with pytest.raises(SyclToolError, match=r"did not install .* leaves it as it is"):
        sycl_tool("install --adapter libur_adapter_cuda.so.0")


def test_configuring_again_rewrites_only_what_a_setting_has_changed(tools, run_time, monkeypatch):
    def stamp():
        configure.configure(Path("folder"), "")
        return Path("folder/settings").stat().st_ino

    first = stamp()
    monkeypatch.setenv("SYCL_TOOL_JOBS", "3")
    assert (stamp(), "export SYCL_TOOL_JOBS=3" in read("folder/link")) == (first, True)
    monkeypatch.setenv("SYCL_TOOL_TARGETS", "spir64_x86_64")
    assert stamp() != first
    assert "SONAME [==[libsycl.so.8]==]" in read("folder/facts.cmake")
