"""Asks the host compiler which options it ends up with.

They may come from its command line, a wrapper script, a specs file, `-Wp,` or an
option's long spelling.
"""

import os
import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from sycl_tool import process
from sycl_tool.cmdline.command import Option, parse_options
from sycl_tool.cmdline.table import Route
from sycl_tool.toolchain import probe
from sycl_tool.toolchain.kinds import CompilerKind

# What a driver adds for itself, and DPC++'s does too.
_IMPLIED = ("-D_GNU_SOURCE", "-D__GCC_HAVE_DWARF2_CFI_ASM=1", "-mtune=generic", "-march=x86-64")
_CODE_ROUTES = (Route.BOTH, Route.HOST, Route.OWN_HOST, Route.EACH)
_GCC_OPTIONS = re.compile(r"^COLLECT_GCC_OPTIONS= *('.*)", re.MULTILINE)
# Clang's compiler proper has these, whose values must not be read as options.
_CC1_PAIRS = ("-record-command-line", "-dwarf-debug-flags", "-mllvm")


class Effective(NamedTuple):
    # The program behind the driver.
    proper: str
    preprocessor: list[Option]
    # The options that shape code, in the driver's spelling.
    code: list[Option]


def ask(compiler: Sequence[str], options: Sequence[str], kind: CompilerKind) -> Effective:
    command = [*compiler, "-###", *options, *kind.record_options, "-S", "-x", "c++", os.devnull]
    result = process.run(command, probe.PLAIN_ENVIRONMENT)
    if result.code:
        process.run([word for word in command if word != "-###"] + ["-o", os.devnull]).relay()
    if not (found := read(result.messages)):
        raise probe.not_a_compiler(compiler[0])
    return found


def read(said: str) -> Effective | None:
    jobs = [job for job in probe.parse_jobs(said) if os.devnull in job]
    if not jobs:
        return None
    job = jobs[-1]
    if "-record-command-line" in job:
        recorded = job[job.index("-record-command-line") + 1]
        words = [re.sub(r"\\(.)", r"\1", w) for w in re.findall(r"(?:\\.|[^ \\])+", recorded)]
    elif collected := _GCC_OPTIONS.search(said):
        words = shlex.split(collected[1])
    else:
        return None
    own = [word for word, before in zip(job[1:], job, strict=False) if before not in _CC1_PAIRS]
    return Effective(job[0], _kept(own, Route.PREPROCESSOR), _kept(words, *_CODE_ROUTES))


def _kept(words: Sequence[str], *routes: Route) -> list[Option]:
    options = parse_options(words)
    return [o for o in options if o.route in routes and "".join(o.words) not in _IMPLIED]
