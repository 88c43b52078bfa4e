"""conda_install.py PREFIX PACKAGE...: installs from conda-forge, unless the prefix is there."""

import asyncio
import sys
from pathlib import Path

import rattler


async def install(prefix: str, *packages: str) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=False)


if not Path(sys.argv[1], "conda-meta").exists():
    asyncio.run(install(*sys.argv[1:]))
