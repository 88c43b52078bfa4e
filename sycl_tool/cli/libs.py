"""Print the flags that a plain g++ link of a prelinked file needs."""

import shlex
from argparse import Namespace

from sycl_tool import settings
from sycl_tool.toolchain import dpcpp

EXAMPLE = "g++ main.cpp libblur-prelinked.a $(sycl-tool libs) -o app"


def run(_: Namespace) -> None:
    found = dpcpp.find(settings.load().compiler)
    print(shlex.join(found.runtime_arguments(intel_host_code=True)))
