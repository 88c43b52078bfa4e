"""Tasks stay within the jobs that the user allows."""

import os
import threading
import time

import pytest

from sycl_tool import files, jobserver


def most_at_once(jobs):
    running, counts = set(), []

    def task():
        running.add(threading.get_ident())
        time.sleep(0.1)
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


def test_two_unrelated_pipes_are_no_jobserver(monkeypatch):
    (reader, writer), (_, other) = os.pipe(), os.pipe()
    os.write(writer, b"data")
    monkeypatch.setenv("MAKEFLAGS", f" -j2 --jobserver-auth={reader},{other}")
    assert (most_at_once(8), os.read(reader, 9)) == (4, b"data")


def test_jobs_stay_within_the_setting():
    assert most_at_once(2) == 2


@pytest.fixture
def load(monkeypatch):
    """Sets how many threads the machine runs on its four cores, with the one that asks."""
    monkeypatch.delenv("MAKEFLAGS", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 4)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(4))
    monkeypatch.setattr(jobserver, "_LOAD", "load")
    return lambda runnable: files.write("load", f"0.1 0.1 0.1 {runnable}/90 7\n".encode())


@pytest.mark.parametrize(("runnable", "jobs", "most"), [(1, 0, 4), (9, 0, 1), (9, 3, 3)])
def test_only_idle_cores_are_used_unless_the_user_gives_a_number(load, runnable, jobs, most):
    load(runnable)
    assert most_at_once(jobs) == most


def test_a_task_starts_as_soon_as_a_core_becomes_idle(load):
    second_has_started = threading.Event()

    def first():
        load(2)
        return second_has_started.wait(20)

    load(9)
    assert jobserver.run_both(first, second_has_started.set, 0) == (True, None)
