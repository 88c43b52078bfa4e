"""Python and the shell agree on which compiles go through sycl-tool."""

import pytest

from sycl_tool.cmdline import offloading

from support import run


@pytest.mark.parametrize(
    ("command", "is_ours"),
    [
        ("-- g++ -O2 -x c++ -c a-fsycl.cpp", False),
        ("-- g++ -xc++ -c a.cpp", False),
        ("-- g++ -fsycl -c a.cpp", True),
        ("-- g++ -DSYCL_TOOL_ENABLE=1 -c a.cpp", True),
        ("-- g++ -xHost -c a.cpp", True),
        ("-- g++ @options -c a.cpp", True),
        ("ccache -- icpx -c a.cpp", True),
    ],
)
def test_both_forms_of_the_test(command, is_ours):
    case = f'case " $* " in {offloading.shell_pattern()}) echo ours;; esac'
    assert offloading.is_ours(command) == is_ours
    assert bool(run("sh", "-c", case, "sh", *command.split()).stdout) == is_ours
