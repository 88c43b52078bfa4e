"""Has clang link OpenMP device parts, and takes from it the object that registers the images."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sycl_tool.cmdline.command import Command, words_of
from sycl_tool.cmdline.table import Route
from sycl_tool.errors import SyclToolError
from sycl_tool.formats import fat
from sycl_tool.formats.parts import Part
from sycl_tool.toolchain import openmp, probe
from sycl_tool.workspace import Workspace

_UNDEFINED = re.compile(r"undefined (?:reference to [`']|symbol: )([^'\n]+)")
_FIRST_WRAPPER_VERSION = 15
# Stands in for the host linker. Clang 15 sends its device link here too.
_CATCHER = """#!/bin/sh
for word; do
  case $word in *.wrapper*.o | *offload-wrapper*.o) exec cp "$word" {images} ;; esac
done
exec ld "$@"
"""


class OpenmpImages(NamedTuple):
    path: Path | None
    undefined: list[str]
    libraries: list[Path]


def build(workspace: Workspace, command: Command, parts: Sequence[Part]) -> OpenmpImages:
    """Links the OpenMP device code.

    All parts go into one link, since the host has one table of their entries.
    """
    setting = workspace.settings.openmp_compiler
    clang = openmp.find(setting, workspace.host, workspace.cache, parts[0].origin)
    facts = probe.host_facts(clang.words)
    wraps = int(facts.macros["__clang_major__"]) >= _FIRST_WRAPPER_VERSION
    for part in parts:
        if bool(part.wrapper) != wraps:
            raise SyclToolError(
                f"{part.origin} was compiled by {'an older' if wraps else 'a newer'} clang than "
                f"{clang.program}, whose OpenMP run time cannot load it. Compile it again, or set "
                "SYCL_TOOL_OPENMP_COMPILER to the clang that compiled it."
            )
    folder = workspace.folder("openmp")
    triple = workspace.run([*clang.words, "-dumpmachine"]).output.strip()
    carriers = [folder / f"part-{index}.o" for index in range(len(parts))]
    for path, part in zip(carriers, parts, strict=True):
        path.write_bytes(fat.carrier([part], triple))
    triples = ",".join(dict.fromkeys(part.target.triple for part in parts))
    options = [o for o in command.routed(Route.OPENMP) if o.name != "-fopenmp-targets="]
    options += command.named("-Xoffload-linker")
    ask = [*clang.words, "-###", "-fopenmp", f"-fopenmp-targets={triples}", "-fPIC", "-shared"]
    ask += [*words_of(options + command.named("-L")), *map(str, carriers), "-o", f"{folder}/host"]
    jobs = probe.parse_jobs(workspace.run(ask).check(clang.program).messages)
    libraries = [openmp.library(name, jobs) for name in ("libomp.so", "libomptarget.so")]
    # Clang 13 loads its plug-in by bare name, and without it runs regions on the host in silence.
    libraries += libraries[1].parent.glob("libomptarget.rtl.x86_64.so")
    images = folder / "openmp-images.o"
    for job in _catching(jobs, folder, images) if wraps else _all_but_last(jobs, images):
        result = workspace.run(job)
        if result.code and (undefined := _UNDEFINED.findall(result.messages)):
            return OpenmpImages(None, undefined, libraries)
        result.check("the OpenMP device link")
    return OpenmpImages(images, [], libraries)


def _catching(jobs: Sequence[list[str]], folder: Path, images: Path) -> list[list[str]]:
    catcher = folder / "ld"
    catcher.write_bytes(os.fsencode(_CATCHER.format(images=shlex.quote(str(images)))))
    catcher.chmod(0o700)
    job = [f"--linker-path={catcher}" if w.startswith("--linker-path=") else w for w in jobs[-1]]
    libraries = (f"--device-linker={word}" for word in ("-lm", "-lstdc++"))
    return [[job[0], *libraries, *job[1:]]]


def _all_but_last(jobs: Sequence[list[str]], images: Path) -> list[list[str]]:
    *steps, compile_wrapper, _ = jobs
    compile_wrapper[compile_wrapper.index("-o") + 1] = str(images)
    strict = ["--no-undefined", "--no-demangle", "--as-needed", "-lm", "-lstdc++"]
    return [*(job + strict if "-shared" in job else job for job in steps), compile_wrapper]
