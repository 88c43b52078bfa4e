"""Tasks stay within the jobs that the user allows."""

import os
import threading
import time

import pytest

from sycl_tool import jobserver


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
