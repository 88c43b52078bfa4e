"""What a link without sycl-c++ needs, for `sycl-tool libs` and for pkg-config."""

import os
import re
import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from sycl_tool import disk_cache, files
from sycl_tool.toolchain.dpcpp import Dpcpp, rpath

_LINKERS = ("ld", "ld.bfd", "ld.gold", "ld.lld", "ld.mold")


def checking_option(store: disk_cache.Cache) -> list[str]:
    """Returns the option under which a compiler runs its linker through checked_link.py."""
    words = [sys.executable, "-I", "-S", str(files.PACKAGE / "checked_link.py")]
    script = os.fsencode(f'#!/bin/sh\nexec {shlex.join(words)} "$0" "$@"\n')
    folder = store.root / "linkers" / disk_cache.key(words)
    # In `$(sycl-tool libs)`, the shell would split a path with a space.
    if store.enabled and shlex.quote(str(folder)) == str(folder):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            for path in (folder / name for name in _LINKERS if shutil.which(name)):
                if not os.access(path, os.X_OK):
                    files.write(path, script)
                    path.chmod(0o755)
            return [f"-B{folder}/"]
    return []


def run_time_package(dpcpp: Dpcpp) -> str:
    """Returns the text of sycl-tool.pc, the pkg-config file for SYCL's run time.

    The pkg-config file of each prelinked library requires it.
    """
    words = dpcpp.runtime_arguments(intel_host_code=True)
    # The whole of a conda prefix's lib would bring in another libstdc++.
    for folder in dpcpp.link_folders[0 if dpcpp.is_laid_out or dpcpp.siblings else 1 :]:
        words += [f"-L{folder}", *rpath(folder)]
    fields = {"Name": "sycl-tool", "Description": "The SYCL run time", "Version": dpcpp.version()}
    return _package({**fields, "Libs": " ".join(map(_escaped, dict.fromkeys(words)))})


def library_package(library: Path, package: Path) -> str:
    """Returns the text of a pkg-config file, which can move together with its library."""
    path = _escaped(os.path.relpath(library, package.parent))
    fields = {"Name": package.stem, "Description": "A prelinked SYCL library", "Version": "0"}
    return _package({**fields, "Requires": "sycl-tool", "Libs": f"${{pcfiledir}}/{path}"})


def _package(fields: dict[str, str]) -> str:
    return "".join(f"{name}: {value or 0}\n" for name, value in fields.items())


def _escaped(word: str) -> str:
    return re.sub(r"""([\s\\'"#])""", r"\\\1", word)
