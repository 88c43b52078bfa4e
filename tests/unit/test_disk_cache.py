"""The cache, and the stamps that its keys are made of."""

import errno
import os
import time
from pathlib import Path

from sycl_tool import files, settings
from sycl_tool.disk_cache import Cache, digest, key

from support import write


def cache(**given):
    return Cache(settings.load({"CACHE_DIR": "cache", **given}))


def test_the_least_recently_used_entries_are_evicted():
    store = cache(CACHE_SIZE="2500")
    for age, name in enumerate("abc"):
        store.put("images", name, bytes(1000))
        os.utime(store.root / "images" / name, (age, age))
    store.get("images", "a")
    store.trim()
    assert [name for name in "abc" if store.get("images", name)] == ["a", "c"]


def test_an_entry_under_another_name_is_a_miss():
    store = cache()
    store.put("images", "a", b"data")
    (store.root / "images/a").rename(store.root / "images/b")
    assert store.get("images", "b") is None


def test_a_cache_that_is_off_stores_nothing():
    store = cache(CACHE="off")
    assert [store.remember("probe", lambda n=n: n) for n in (1, 2)] == [1, 2]
    assert os.listdir() == []


def test_a_failure_is_not_remembered():
    store = cache()
    assert [store.remember("probe", lambda n=n: n) for n in (None, 1, 2)] == [None, 1, 1]


def test_what_a_running_command_holds_is_not_evicted():
    store = cache(CACHE_SIZE="1")
    folder = store.root / "steps/running"
    folder.mkdir()
    (folder / "object").write_text("in use")
    with store.lock(folder, wait=False):
        store.trim()
        assert folder.exists()
    store.trim()
    assert not folder.exists()


def test_a_stamp_shows_an_edit_that_keeps_size_and_time():
    stamps = set()
    for text in "ab":
        Path("header").write_text(text)
        os.utime("header", (1, 1))
        stamps.add(files.stamp("header"))
        time.sleep(0.02)  # The kernel's clock is coarse.
    assert len(stamps) == 2


def test_only_one_caller_is_the_first():
    assert [cache().is_first_time("note") for _ in range(2)] == [True, False]


def test_keys_differ_between_releases_and_by_where_a_content_is_cut(monkeypatch):
    assert digest([b"ab", b"c"]) != digest([b"a", b"bc"])
    before = key("same")
    monkeypatch.setattr("sycl_tool.disk_cache.__version__", "next")
    assert key("same") != before


def test_a_copy_has_its_originals_content_and_an_outdated_stamp_has_none():
    for name in "ab":
        Path(name).write_text("compiler")
    store, stamp = cache(), files.stamp("b")
    Path("b").write_text("upgraded compiler")
    assert store.content_of(stamp) == stamp
    Path("b").write_text("compiler")
    assert store.content_of(files.stamp("a")) == store.content_of(files.stamp("b"))


def test_where_files_cannot_be_locked_one_job_holds_a_folder_and_the_rest_is_evicted(monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", flock)
    store = cache(CACHE_SIZE="1")
    write({"held/object": "in use", "idle/object": "unused"}, store.root / "headers")
    held = store.root / "headers/held"
    with store.lock(held, wait=False) as first, store.lock(held, wait=False) as second:
        store.trim()
        assert (first, second, os.listdir(held.parent)) == (True, False, ["held"])
    store.trim()
    assert not held.exists()
