"""Print the toolpath for an SCons that is installed elsewhere than this package."""

from argparse import Namespace

from sycl_tool import files

EXAMPLE = """env.Tool('sycl', toolpath=[subprocess.getoutput('sycl-tool scons-toolpath')])"""


def run(_: Namespace) -> None:
    print(files.PACKAGE / "scons/toolpath")
