"""Adds the method env.Bundle(folder, files, cpu_device=False) to SCons."""

import os
import subprocess
from typing import Any

import SCons.Action

from sycl_tool import settings
from sycl_tool.scons.variables import find_dpcpp, script

# Always in a bundle, so it stands for the whole folder.
_MANIFEST = "share/sycl-tool/files.txt"


def bundle(env: Any, folder: Any, files: Any, cpu_device: bool = False) -> Any:
    place = env.Dir(folder)
    action = SCons.Action.Action(_run, "Bundling $SOURCES", varlist=["_SYCL_BUNDLE"])
    options = ["-o", place.path, "--cpu-device"] if cpu_device else ["-o", place.path]
    manifest = env.Command(place.File(_MANIFEST), files, action, _SYCL_BUNDLE=options)
    # It tells the next run which files are the bundle's own.
    env.Precious(manifest)
    # SCons knows only this one file of the folder, and would restore it without the rest.
    env.NoCache(manifest)
    env.Clean(manifest, place)
    return manifest


def _run(target: Any, source: Any, env: Any) -> int:
    variables = dict(os.environ)
    if found := find_dpcpp(env):
        variables[settings.PREFIX + "COMPILER"] = str(found.compiler)
    command = [script("sycl-tool"), "bundle", *(file.abspath for file in source)]
    return subprocess.run([*command, *env["_SYCL_BUNDLE"]], env=variables).returncode
