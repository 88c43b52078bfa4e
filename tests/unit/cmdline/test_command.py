"""Command lines and response files."""

import random
from pathlib import Path

import pytest

from sycl_tool import settings
from sycl_tool.cmdline import response
from sycl_tool.cmdline.command import Command, Stage
from sycl_tool.cmdline.table import Route
from sycl_tool.errors import SyclToolError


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


def test_any_word_survives_a_response_file_and_a_setting():
    generator = random.Random(1)
    for _ in range(300):
        words = ["".join(generator.choices("a é\"'\\$,%\n\t", k=n)) for n in range(6)]
        assert response.split(response.join(words)) == words
        assert settings.percent_decoded(settings.percent_encoded(words[-1])) == words[-1]


def test_response_files_have_limits():
    Path("loop").write_text("-c @loop")
    with pytest.raises(SyclToolError, match="loop includes itself"):
        response.expand(["@loop"])
    for level in range(40):
        Path(f"level{level}").write_text(f"@level{level + 1} " * 2)
    with pytest.raises(SyclToolError, match="past the limit"):
        response.expand(["@level0"])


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
