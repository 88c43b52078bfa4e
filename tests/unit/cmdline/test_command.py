import pytest

from sycl_tool import settings
from sycl_tool.cmdline.command import Command, Stage
from sycl_tool.cmdline.table import Route


@pytest.mark.parametrize(
    ("words", "stage"),
    [
        ("a.cpp", Stage.LINK),
        ("-c a.cpp", Stage.OBJECT),
        ("-c -E a.cpp", Stage.PREPROCESS),
        ("-MD -S a.cpp", Stage.ASSEMBLY),
        ("-o -c a.cpp", Stage.LINK),
        ("a.hpp", Stage.OBJECT),
    ],
)
def test_stages(words, stage):
    assert Command.parse(words.split()).stage is stage


def test_a_flag_beats_a_variable_which_beats_the_environment(monkeypatch):
    monkeypatch.setenv("SYCL_TOOL_TARGETS", " a; b, a\r\n")
    words = [settings.as_option("TARGETS", "c"), "-fsycl-targets=d"]
    found = [Command.parse(words[:count]).settings().targets for count in range(3)]
    assert found == [("a", "b"), ("c",), ("d",)]


@pytest.mark.parametrize(
    ("words", "route"),
    [
        ("-xc++", Route.DRIVER),
        ("-xassembler-with-cpp", Route.DRIVER),
        ("-xSAPPHIRERAPIDS", Route.RESPELLED),
        ("-xcore-avx2", Route.RESPELLED),
        ("-xicelake-server", Route.RESPELLED),
        ("-fsycl-from-the-future", Route.DEVICE_LINK),
        ("-Xcuda-ptxas -v", Route.DEVICE_LINK),
        ("-Xarch_sm_80 -O1", Route.DPCPP),
    ],
)
def test_an_option_with_its_value_is_one_option(words, route):
    assert [option.route for option in Command.parse(words.split()).options] == [route]
