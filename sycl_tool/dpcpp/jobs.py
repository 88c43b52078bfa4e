"""Asks DPC++'s driver which jobs it would run, so that we can run them ourselves.

The driver refuses precompiled headers, and puts temporary names in objects. Its jobs do neither.
"""

import os
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from sycl_tool import disk_cache, files
from sycl_tool.cmdline.command import parse_options
from sycl_tool.errors import OwnLimitError, SyclToolError
from sycl_tool.formats import elf
from sycl_tool.formats.target import Target
from sycl_tool.reasons import Why
from sycl_tool.toolchain import gpu_tools, probe, targets
from sycl_tool.toolchain.dpcpp import DEFAULT_VERSION, Dpcpp
from sycl_tool.workspace import Workspace

# What is particular to one file or one run. The first kind has its value in the next word.
_DROPPED_PAIRS = (
    "-o", "-x", "-main-file-name", "-full-main-file-name", "-internal-isystem", "-iquote",
    "-internal-externc-isystem", "-include", "-include-internal-header",
    "-include-internal-footer", "-dependency-filter", "-dwarf-debug-flags", "-dumpdir",
)  # fmt: skip
_DROPPED = (
    "-fsycl-int-header=", "-fsycl-int-footer=", "-fsycl-unique-prefix=", "-emit-llvm-bc",
    "-emit-obj", "-fsycl-use-main-file-name", "-fdebug-compilation-dir=", "--dependent-lib=",
    "-fcoverage-compilation-dir=", "-object-file-name=", "-fsycl-enable-int-header-diags",
    # With these, host code would call Intel's maths library and not the project's.
    "-fveclib=SVML", "-faltmathlib=SVML", "-fintel-libimf-allowed",
)  # fmt: skip
# The macros that SYCL adds to a host compile.
_SYCL_MACRO = re.compile(r"_*(CL_)?SYCL")
# Shells and build tools change these from one command to the next.
_VOLATILE = re.compile(r"_|(OLD)?PWD|SHLVL|TMPDIR|MFLAGS|MAKE\w+|SYCL_TOOL_\w+|PYTEST_\w+")


class DeviceJob(NamedTuple):
    target: Target
    command: list[str]
    # Under -fsycl-device-obj=spirv, the command that turns bitcode into SPIR-V.
    translator: list[str]


class Plan(NamedTuple):
    device: list[DeviceJob]
    host: list[str]
    macros: dict[str, str]
    # DPC++'s own header folders.
    folders: list[str]
    # The macros by which code knows DPC++.
    identity: dict[str, str]


def ask(workspace: Workspace, words: Sequence[str], optional: Sequence[str]) -> Plan:
    names = workspace.settings.targets or (targets.DEFAULT,)
    native = re.search("native|-x[Hh]ost", " ".join(words)) and os.uname().nodename
    words = [*words, *gpu_tools.options_for(workspace.dpcpp, [f"-fsycl-targets={names}", *words])]
    name = disk_cache.key("plan", workspace.dpcpp.identity, names, words, native, _environment())
    stored = workspace.cache.remember(name, lambda: _ask(workspace, names, words, optional))
    device = [DeviceJob(Target(*target), *commands) for target, *commands in stored["device"]]
    return Plan(**{**stored, "device": device})


class LinkPlan(NamedTuple):
    # The driver's options, with the target in the words that it takes.
    options: list[str]
    # A digest of its jobs, which shows what DPC++'s configuration adds.
    digest: str


def ask_for_link(workspace: Workspace, target: str, words: Sequence[str]) -> LinkPlan:
    dpcpp = workspace.dpcpp
    words = [*words, *gpu_tools.options_for(dpcpp, [f"-fsycl-targets={target}", *words])]

    def ask() -> LinkPlan:
        carrier = workspace.folder("plan") / "carrier.o"
        carrier.write_bytes(elf.empty_object())
        options = ["-fsycl", "-fsycl-link", "-fPIC", "-Qunused-arguments", targets.OLD_DRIVER]
        options += [*targets.options_for(dpcpp, [target]), *words]
        said = workspace.run([str(dpcpp.compiler), "-###", *options, str(carrier)]).messages
        gpu_tools.require_fitting_cuda(said)
        varying = re.compile(rf"{re.escape(str(workspace.scratch))}/[^,]*|unique-prefix=\w+")
        jobs = [[varying.sub("", word) for word in job] for job in probe.parse_jobs(said)]
        return LinkPlan(options, disk_cache.key([job for job in jobs if "-cc1" not in job]))

    name = disk_cache.key("link plan", dpcpp.identity, target, words, _environment())
    return LinkPlan(*workspace.cache.remember(name, ask))


def _environment() -> list[tuple[str, str]]:
    """Returns the environment for a cache key, with files by their stamps.

    The driver reads options from variables and from files that they name, and no list has them all.
    """
    variables = (item for item in sorted(os.environ.items()) if not _VOLATILE.fullmatch(item[0]))
    return [(name, files.stamp(text) if os.path.isfile(text) else text) for name, text in variables]


def is_clangs_own(folder: str) -> bool:
    """Says whether a folder holds the compiler's built-in headers, which no other compiler can
    read.
    """
    return "/lib/clang/" in folder or folder.endswith("/compiler/include")


def _ask(
    workspace: Workspace, names: Sequence[str], words: Sequence[str], optional: Sequence[str]
) -> dict[str, Any]:
    jobs = _jobs(workspace, names, words, optional)
    try:
        return _plan(workspace, jobs)._asdict()
    except (LookupError, StopIteration):
        raise OwnLimitError(
            "sycl-tool does not understand the commands that DPC++ runs for these options"
        ) from None


def _plan(workspace: Workspace, jobs: Sequence[list[str]]) -> Plan:
    bundler = jobs[-1]
    ids = next(w for w in bundler if w.startswith("-targets=")).partition("=")[2].split(",")
    inputs = [word.partition("=")[2] for word in bundler if word.startswith("-input=")]
    made_by = {job[job.index("-o") + 1]: job for job in jobs if "-o" in job}
    device = []
    for bundle_id, made in zip(ids[:-1], inputs, strict=False):
        job, translator = made_by[made], []
        if "-cc1" not in job:
            translator = [word for word in job if word != "-o" and word not in made_by]
            job = next(made_by[word] for word in job if word in made_by and word != made)
        command = [_located(word, workspace.dpcpp) for word in _general(job)]
        device.append(DeviceJob(Target.from_bundle_id(bundle_id), command, translator))
    host = made_by[inputs[-1]]
    # The device pass has this macro built in, so a file may use it and include nothing.
    host_command = [*_general(host), "-DSYCL_EXTERNAL="]
    defined = workspace.run([*host_command, "-E", "-dM", "-x", "c++", os.devnull])
    if defined.code or not (macros := probe.parse_macros(defined.output)):
        raise OwnLimitError("DPC++ does not list its macros under these options")
    # Such as a configuration file's. The device pass gets them too.
    added = {re.split("[=(]", o.value)[0] for o in parse_options(host) if o.name == "-D"}
    added = {name for name in added if not name.startswith("__GCC_")}
    _say_if_newer(workspace)
    searched = (os.path.realpath(b) for a, b in pairwise(host) if a == "-internal-isystem")
    prefix = workspace.dpcpp.prefix
    own = (f"{prefix}/include", f"{prefix}/opt/", f"{prefix}/lib/clang/", f"{prefix}/compiler/")
    folders = [f for f in dict.fromkeys(searched) if f.startswith(own) and "/c++/" not in f]
    return Plan(
        device,
        host_command,
        {name: value for name, value in macros.items() if name in added or _SYCL_MACRO.match(name)},
        [*folders, *(str(component / "include") for component in workspace.dpcpp.components)],
        {
            name: value
            for name, value in macros.items()
            if re.fullmatch(r"__INTEL_\w+_COMPILER", name)
        },
    )


def _say_if_newer(workspace: Workspace) -> None:
    dpcpp = workspace.dpcpp
    release = dpcpp.version().split(".")[:2]
    # A build of intel/llvm has no number, but this header came with 2026.
    has_newer_headers = (dpcpp.include / "sycl/detail/compile_time_kernel_info.hpp").exists()
    tested = DEFAULT_VERSION.split(".")[:2]
    is_newer = release > tested or (has_newer_headers and tested < ["2026"])
    if is_newer and workspace.cache.is_first_time(disk_cache.key("newer", dpcpp.identity)):
        Why.NEWER_DPCPP.tell(
            f"{dpcpp.compiler} is newer than DPC++ {DEFAULT_VERSION}, the last that this sycl-tool "
            "was tested with. It is used, and any check that does not fit it says so."
        )


def _jobs(
    workspace: Workspace, names: Sequence[str], words: Sequence[str], optional: Sequence[str]
) -> list[list[str]]:
    wanted = targets.options_for(workspace.dpcpp, names)
    source = workspace.folder("plan") / "source.cpp"
    source.touch()
    driver = [str(workspace.dpcpp.compiler), "-###", "-fsycl", *wanted]
    while True:
        command = [*driver, *words, targets.OLD_DRIVER, "-c", str(source)]
        said = workspace.run(command, own_includes=True).messages
        errors = probe.driver_errors(said)
        refused = [w for w in optional if w in words and _is_blamed(w, errors)]
        if not refused:
            break
        words = [
            word
            for word, following in pairwise([*words, ""])
            if word not in refused and not (word == "-Xarch_host" and following in refused)
        ]
    jobs = probe.parse_jobs(said)
    if errors or not jobs:
        causes = "; ".join(dict.fromkeys(errors)) or said.strip()
        raise SyclToolError(f"DPC++ refuses these options: {causes}.{gpu_tools.hint(causes)}")
    return jobs


def _is_blamed(word: str, errors: Sequence[str]) -> bool:
    name, equals, value = word.partition("=")
    return any(
        f"'{word}'" in error or (equals and f"'{name}='" in error) or f"'{value}'" in error
        for error in errors
    )


def _general(job: Sequence[str]) -> list[str]:
    kept = []
    words = iter(job[:-1])
    for word in words:
        if word in _DROPPED_PAIRS:
            next(words)
        elif not word.startswith(_DROPPED):
            kept.append(word)
    return kept


def _located(word: str, dpcpp: Dpcpp) -> str:
    """Corrects the path of libspirv.

    Under -### the driver names the first place where libspirv might be, not where it is.
    """
    if "libspirv" not in word or not word.endswith(".bc") or os.path.exists(word):
        return word
    return str(next(dpcpp.prefix.glob(f"*/clc/{os.path.basename(word)}"), word))
