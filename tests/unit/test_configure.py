from pathlib import Path

from sycl_tool import configure

from replay import read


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
