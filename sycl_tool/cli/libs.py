"""Print the flags that a plain g++ link of a prelinked file needs."""

import os
import shlex
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from sycl_tool import disk_cache, files, settings
from sycl_tool.toolchain import dpcpp

EXAMPLE = "g++ main.cpp libblur-prelinked.a $(sycl-tool libs) -o app"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--pkg-config-path", action="store_true", help="print a folder that holds sycl-tool.pc"
    )


def run(arguments: Namespace) -> None:
    from sycl_tool.link import plain_users

    chosen = settings.load()
    found, store = dpcpp.find(chosen.compiler), disk_cache.Cache(chosen)
    if not arguments.pkg_config_path:
        words = found.runtime_arguments(intel_host_code=True)
        print(shlex.join([*words, *plain_users.checking_option(store)]))
        return
    text = plain_users.run_time_package(found)
    folder = (
        store.root / "pkgconfig" / disk_cache.key(text)
        if store.enabled
        else Path(tempfile.mkdtemp())
    )
    folder.mkdir(parents=True, exist_ok=True)
    files.write(folder / "sycl-tool.pc", os.fsencode(text))
    print(folder)
