"""Foresees the keys of include/sycl_tool/keys.hpp. A wrong guess costs one more host pass."""

import re
from collections import Counter
from collections.abc import Iterable

from sycl_tool.dpcpp.names import hashed

_ORDINAL_BITS = 16


def foreseen(kernels: Iterable[tuple[str, int]], *, gcc: bool) -> list[int]:
    """Takes each kernel's demangled name and size, in the order that the device pass met them."""
    counts: Counter[int] = Counter()
    keys = []
    for text, size in kernels:
        family = _family(text, size, gcc=gcc)
        keys.append(family << _ORDINAL_BITS | counts[family])
        counts[family] += 1
    return keys


def _family(text: str, size: int, *, gcc: bool) -> int:
    lambdas = re.findall(r"\{lambda\((.)", text)
    if not gcc:
        is_local_class = "lambda" not in text.rpartition("::")[2] and not text.endswith(">")
        return size if lambdas and not is_local_class else 0
    before_bracket = re.split(r"[(<\[]|::\{", text.replace("(anonymous namespace)", ""))[0]
    family = hashed(before_bracket.rpartition(":")[2])
    if lambdas:
        family += (size << 8) + (len(lambdas) << 1) + (lambdas[-1] == ")")
    return family % 2**32


def spelled(key: int) -> str:
    """As the arguments of DPC++'s KernelInfoData."""
    return ", ".join(f"'{digit}'" for digit in f"{key:012x}")
