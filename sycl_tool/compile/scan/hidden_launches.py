"""Counts how often a target's sources launch a kernel where their own text does not show it.

A library's header may launch in any source that includes it. Debug information for the checks adds
a quarter to a host pass, and a pass that has lacked it runs again. The counts say which is the
better bet. They never bear on an object.
"""

import os

from sycl_tool import disk_cache
from sycl_tool.cmdline.command import words_of
from sycl_tool.compile.scan.scan import Scan

_SOURCES_BEFORE_A_BET = 4
_SOURCES_FOR_EACH_LOSS = 6


def are_rare(scan: Scan) -> bool:
    cache, name = scan.workspace.cache, _counter(scan)
    with_launch, without = (cache.counted(name, hit=hit) for hit in (True, False))
    return without >= _SOURCES_BEFORE_A_BET + _SOURCES_FOR_EACH_LOSS * with_launch


def count(scan: Scan, *, has_launch: bool) -> None:
    scan.workspace.cache.count(_counter(scan), hit=has_launch)


def _counter(scan: Scan) -> str:
    return "launches-" + disk_cache.key(os.getcwd(), words_of(scan.run.preprocessor))
