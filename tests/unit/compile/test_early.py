"""When a device pass under way has said enough for the host pass to start."""

from types import SimpleNamespace

import pytest

from sycl_tool.compile import device, early

from support import RECORDED

HEADER = (max(RECORDED.glob("dpcpp-*")) / "header.txt").read_text()


@pytest.fixture
def watch(tmp_path):
    (tmp_path / "footer").write_text("")
    unit = SimpleNamespace(id="0123", is_mapped=False)
    return early.Watch(unit, tmp_path, lambda code: code)


def test_a_header_counts_once_it_has_stopped_growing(watch, tmp_path):
    assert not watch.look()
    (tmp_path / "header").write_text(HEADER[:200])
    assert not watch.look()
    (tmp_path / "header").write_text(HEADER)
    assert not watch.look()
    assert [kernel.spelling for kernel in watch.look().integration.kernels] == ["Sum", ""]


def test_the_end_of_the_pass_ends_the_wait(watch):
    watch.ended.set_result(device.NO_DEVICE_CODE)
    assert watch.wait() is device.NO_DEVICE_CODE


def test_a_failed_pass_gives_no_header(watch, tmp_path):
    (tmp_path / "header").write_text(HEADER)
    watch.ended.set_exception(OSError())
    assert watch.wait() is None
