"""What Intel's -qmkl and -qtbb mean for a compile."""

from sycl_tool.cmdline.command import Command, parse_options
from sycl_tool.toolchain.dpcpp import Dpcpp

MKL = ("-qmkl", "-qmkl=", "-qmkl-ilp64", "-mkl", "-mkl=")


def is_ilp64(command: Command, *, sycl: bool) -> bool:
    """Says whether oneMKL gets 64-bit integers, which are the only ones that its SYCL interface
    has.
    """
    return command.has("-qmkl-ilp64") or (sycl and command.has(*MKL))


def with_headers(command: Command, dpcpp: Dpcpp) -> Command:
    words = [f"-idirafter{prefix / 'include'}" for prefix in (*dpcpp.components, dpcpp.prefix)]
    if is_ilp64(command, sycl=command.sycl):
        words.append("-DMKL_ILP64")
    return Command((*parse_options(words), *command.options), command.given, None)
