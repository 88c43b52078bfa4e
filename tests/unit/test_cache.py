"""The cache and the jobserver."""

import os
import threading
import time

import pytest

from sycl_tool import jobserver, settings
from sycl_tool.cache import Cache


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


def most_at_once(jobs):
    running, counts = set(), []

    def task():
        running.add(threading.get_ident())
        time.sleep(0.2)
        counts.append(len(running))
        running.remove(threading.get_ident())

    jobserver.run_all([task] * 4, jobs)
    return max(counts)


@pytest.mark.parametrize("tokens", [0, 2])
def test_jobs_stay_within_makes_jobserver(monkeypatch, tokens):
    reader, writer = os.pipe()
    os.write(writer, b"+" * tokens)
    monkeypatch.setenv("MAKEFLAGS", f" -j{tokens + 1} --jobserver-auth={reader},{writer}")
    assert most_at_once(8) == tokens + 1
    os.write(writer, b".")
    assert os.read(reader, 9) == b"+" * tokens + b"."


def test_jobs_stay_within_the_setting():
    assert most_at_once(2) == 2
