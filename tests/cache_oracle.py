"""Plays seeded histories of edits, options, kills and damage to the cache, and compares compiles.

With the cache on and off, the object, the depfile and the messages must be the same. With the
shortcuts off too, the messages, the exported symbols and the program's output must be.

    python tests/cache_oracle.py FIRST COUNT [STEPS]
"""

import os
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support import STRICT, SYCL, cxx, output_of, run, write

OPTIONS = ["-O2 -Wall", "-O0", "-O2 -DNDEBUG", "-O1 -g", "-O2 -std=c++20 -flto"]
BEGINNINGS = [
    "",
    "#include <map>\n#include <cassert>",
    "#include <complex>\n#include <vector>",
    "#include <unistd.h>",
    "#define SYCL2020_DISABLE_DEPRECATION_WARNINGS",
    "#ifndef M_PI\n#define EARLY 5\n#endif",
    "inline int before() { return 1; }",
]
# Each leaves a number in *out.
BODIES = [
    "*out = SCALE + q.is_in_order();",
    "fill(q, out, SCALE);",
    "q.single_task([=] { *out = ON_DEVICE(sycl::popcount(SCALE) + EARLY); });",
    "int unused; q.single_task<class Named@>([=] { *out = ON_DEVICE(twice(SCALE)); });",
    """*out = 0;
    q.parallel_for(sycl::nd_range<1>(8, 4), sycl::reduction(out, sycl::plus<>()),
                   [=](auto, auto &sum) { sum += ON_DEVICE(SCALE); });""",
    """q.parallel_for(sycl::nd_range<1>(4, 4), [=](sycl::nd_item<1> i) {
      *out = ON_DEVICE(reduce_over_group(i.get_group(), SCALE, sycl::maximum<>()));
    });""",
]
COMMON = """#pragma once
#include "config.h"
#include "probe.hpp"
#if __has_include("site.h")
#include "site.h"
#endif
#ifndef EARLY
#define EARLY 0
#endif
inline int twice(int n) { return @ * n; }
inline void fill(sycl::queue &q, int *out, int n) {
  q.single_task([out, n] { *out = ON_DEVICE(n); });
}
"""
NAMES = ("first", "second")
CACHED = {"SYCL_TOOL_CACHE_DIR": "cache", **STRICT}
UNCACHED = {"SYCL_TOOL_CACHE": "off", "SYCL_TOOL_RECORDS_DIR": "no records", **STRICT}
WHOLE = {"SYCL_TOOL_SHORTCUTS": "off", **UNCACHED}


class History:
    def __init__(self, seed, option_sets):
        self.random = random.Random(seed)
        self.option_sets = self.random.sample(OPTIONS, option_sets)
        self.options = self.option_sets[0]
        self.edit_headers()
        for name in NAMES:
            self.edit_source(name)
        calls = "".join(f'int {name}(); printf("%d ", {name}());' for name in NAMES)
        write({"main.cpp": f"#include <cstdio>\nint main() {{ {calls} }}"})

    def edit_source(self, name=None):
        name = name or self.random.choice(NAMES)
        body = self.random.choice(BODIES).replace("@", name)
        code = f"int {name}() {{ return result_of([](sycl::queue &q, int *out) {{ {body} }}); }}"
        write({f"{name}.cpp": f'{self.random.choice(BEGINNINGS)}\n#include "common.hpp"\n{code}'})

    def edit_headers(self):
        """No size or time shows these edits."""
        scale, factor = self.random.randint(1, 9), str(self.random.randint(1, 9))
        write({"config.h": f"#define SCALE {scale}", "common.hpp": COMMON.replace("@", factor)})
        for name in ("config.h", "common.hpp"):
            os.utime(name, (1, 1))

    def add_or_remove_header(self):
        site = Path("site.h")
        site.unlink() if site.exists() else site.write_text("#undef SCALE\n#define SCALE 11")

    def change_options(self):
        self.options = self.random.choice(self.option_sets)

    def damage_cache(self):
        stored = sorted(path for path in Path("cache").rglob("*") if path.is_file())
        for path in self.random.sample(stored, len(stored) // 3):
            size = path.stat().st_size
            with path.open("r+b") as file:
                file.seek(self.random.randint(0, size))
                file.truncate() if self.random.random() < 0.5 else file.write(bytes(64))

    def kill_a_compile(self):
        with self.started(self.random.choice(NAMES)) as child:
            time.sleep(self.random.uniform(0.1, 2))
            os.killpg(child.pid, signal.SIGKILL)

    def clear_cache_in_a_compile(self):
        name = self.random.choice(NAMES)
        with self.started(name) as child:
            time.sleep(self.random.uniform(0.1, 1))
            shutil.rmtree("cache", ignore_errors=True)
            said = child.communicate()[1]
        assert (child.returncode, self.outcome(name, said)) == (0, self.compiled(name, UNCACHED))

    def words(self, name):
        return [*SYCL, *self.options.split(), "-MD", "-c", f"{name}.cpp"]

    def started(self, name):
        command, env = ["sycl-c++", *self.words(name)], os.environ | CACHED
        return subprocess.Popen(command, env=env, stderr=-1, text=True, start_new_session=True)

    def compiled(self, name, env):
        shutil.rmtree("no records", ignore_errors=True)
        return self.outcome(name, cxx(*self.words(name), env=env).said)

    def outcome(self, name, said):
        return Path(f"{name}.o").read_bytes(), Path(f"{name}.d").read_text(), said

    def program(self, env):
        compiles = [self.compiled(name, env) for name in NAMES]
        objects = [f"{name}.o" for name in NAMES]
        cxx("main.cpp", *objects, env=env)
        cxx("-shared", *objects, "-o", "lib.so", env=env)
        symbols = run("nm", "-D", "--defined-only", "-j", "lib.so").stdout.split()
        if self.options == "-O0":
            # g++ then emits SYCL's unused static functions, and the inline ones that those call.
            symbols = [name for name in symbols if not re.match(r"_ZN?K?(4sycl|St)", name)]
        return compiles, ([said for *_, said in compiles], symbols, output_of("a.out"))

    def step(self):
        edits = self.edit_source, self.edit_headers, self.add_or_remove_header, self.change_options
        faults = self.damage_cache, self.kill_a_compile, self.clear_cache_in_a_compile
        self.random.choice(edits)()
        if self.random.random() < 0.4:
            self.random.choice(faults)()
        name = self.random.choice(NAMES)
        assert self.compiled(name, CACHED) == self.compiled(name, UNCACHED), name


def play(seed, steps, option_sets=2):
    """Works in the current folder."""
    history = History(seed, option_sets)
    for _ in range(steps):
        history.step()
    cached, uncached, whole = map(history.program, (CACHED, UNCACHED, WHOLE))
    assert cached == uncached
    assert cached[1] == whole[1]


def main(first, count, steps=10):
    for seed in range(first, first + count):
        folder = tempfile.mkdtemp(prefix=f"cache-oracle-{seed}-")
        print(f"seed {seed}, in {folder}", flush=True)
        os.chdir(folder)
        play(seed, steps)
        shutil.rmtree(folder)
    print(f"{count} histories of {steps} steps showed no difference")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
