"""Builds generated programs with each file on a route of its own, and checks every kernel.

The suite runs a few seeds. For many: python tests/kernel_oracle.py FIRST_SEED COUNT
"""

import random
import re
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import generator
from support import SYCL, cxx, run, write

FALLBACK = "fallback"
HOSTS = ["g++", "g++", "clang++-19", "icpx", FALLBACK]
OPTIONS = ["-O0", "-O0 -g", "-O1", "-O2", "-O2 -flto"]
FORMS = ["object", "object", "archive", "shared", "prelinked", "plugin"]
_ONLY_FOR_CLANG = "\ninline int only_for_clang() { return __builtin_elementwise_abs(-1); }\n"


class Route(NamedTuple):
    host: str = "g++"
    options: str = ""
    form: str = "object"


class Outcome(NamedTuple):
    # The kernels that were right, fell back unasked, were refused or were wrong.
    counts: Counter
    said: str


def random_routes(seed):
    chance = random.Random(f"routes {seed}")
    count = chance.choice([2, 2, 3])
    # The main file calls the first one's functions by name.
    forms = [chance.choice(FORMS[:-1]), *chance.choices(FORMS, k=count - 1)]
    return [Route(chance.choice(HOSTS), chance.choice(OPTIONS), form) for form in forms]


def outcome(made, routes, folder="."):
    folder = Path(folder).absolute()
    write(made.files, folder)
    counts, said, inputs = Counter(), "", []
    for (source, kernels), route in zip(made.kernels.items(), routes, strict=True):
        built = _compile(folder / source, route)
        if built.returncode:
            assert "would get wrong arguments" in built.said, built.said
            return Outcome(Counter(refused=sum(made.kernels.values())), built.said)
        unasked = "" if route.host == FALLBACK else built.said
        counts["fell back" if "needs DPC++" in unasked else "right"] += kernels
        said += unasked
        inputs += _packed(folder / Path(source).stem, route.form)
    linked = cxx("main.cpp", "-rdynamic", "-Wl,--no-as-needed", *inputs, cwd=folder, ok=None)
    printed = linked.said if linked.returncode else run("./a.out", cwd=folder, ok=None).said
    if printed != f"{counts.total()} checked, 0 wrong":
        return Outcome(Counter(wrong=counts.total()), said + printed)
    return Outcome(counts, said)


def _compile(source, route):
    host = route.host
    if host == FALLBACK:
        host = "g++"
        source.write_text(source.read_text() + _ONLY_FOR_CLANG)
    words = [*SYCL, f"-fsycl-host-compiler={host}", "-std=c++20", "-w", *route.options.split()]
    return cxx(*words, "-c", source.name, cwd=source.parent, ok=None)


def _packed(stem, form):
    """Returns the words by which the program's link takes a file in this form."""
    compiled = f"{stem}.o"
    if form in ("shared", "plugin"):
        cxx("-shared", compiled, "-o", f"{stem}.so")
        return [f"{stem}.so"] if form == "shared" else []
    if form == "archive":
        run("ar", "rcs", f"{stem}.a", compiled)
    elif form == "prelinked":
        run("sycl-tool", "prelink", compiled, "-o", f"{stem}.a")
    return [compiled] if form == "object" else ["-u", stem.name, f"{stem}.a"]


def of_seed(seed, folder="."):
    routes = random_routes(seed)
    made = generator.program(seed, sources=len(routes), pieces=3, hazard=seed % 5 == 0)
    return outcome(made, routes, folder)


def _reported(seed):
    with tempfile.TemporaryDirectory() as folder:
        try:
            counts, said = of_seed(seed, folder)
        except AssertionError as error:
            counts, said = Counter(wrong=1), str(error)
    routes = "; ".join(" ".join(route) for route in random_routes(seed))
    print(seed, dict(counts), routes, re.sub(r"(?m)^(.{300}).*", r"\1", said).strip(), flush=True)
    return counts


if __name__ == "__main__":
    first, seeds = map(int, sys.argv[1:3])
    with ThreadPoolExecutor(2) as pool:
        total = sum(pool.map(_reported, range(first, first + seeds)), Counter())
    print("kernels:", dict(total))
    sys.exit(bool(total["wrong"]))
