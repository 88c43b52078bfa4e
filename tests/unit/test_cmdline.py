"""Command lines, response files and settings."""

import random
from pathlib import Path

import pytest

from sycl_tool import settings
from sycl_tool.cmdline import response
from sycl_tool.cmdline.command import Command, Stage, words_of
from sycl_tool.compile.passes.flags import Flags
from sycl_tool.errors import SyclToolError


def passes_of(*words):
    flags = Flags(Command.parse(words), [])
    passes = {
        "device": flags.device("-std=c++17"),
        "g++": flags.own_host("-std=c++17", clang=False),
        "dpcpp": flags.dpcpp_host("-std=c++17"),
    }
    return {name: [*p.code, *words_of(p.preprocessor), *p.warnings] for name, p in passes.items()}


@pytest.mark.parametrize(
    ("words", "reached"),
    [
        ("-O3", "device g++ dpcpp"),
        ("-isystem x", "device g++ dpcpp"),
        ("-Wp,-DX -DX", "device g++ dpcpp"),
        ("-fno-signed-char", "device g++ dpcpp"),
        ("-fPIC", "g++ dpcpp"),
        ("-flto", "g++"),
        ("-fsome-future-option", "g++"),
        ("-ferror-limit=1", "device dpcpp"),
        ("-fsycl-id-queries-fit-in-int", "device dpcpp"),
        ("-Xarch_device -O1", "device"),
        ("-Xarch_host -O1", "g++ dpcpp"),
        ("-lm", ""),
    ],
)
def test_where_options_go(words, reached):
    found = [name for name, got in passes_of(*words.split()).items() if words.split()[-1] in got]
    assert found == reached.split()


def test_floating_point_is_ieee_unless_asked():
    assert "-fp-model=precise" in passes_of("-O2")["device"]
    assert "-fp-model=precise" not in passes_of("-ffast-math")["device"]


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
    ("name", "text", "value"),
    [
        ("STRICT_HOST", "ON", True),
        ("STRICT_HOST", "true", True),
        ("CACHE", "No", False),
        ("CACHE_SIZE", "1.5 GiB", 3 << 29),
        ("DEVICE_FLAGS", "-DA='b c' -O1", ("-DA=b c", "-O1")),
    ],
)
def test_settings_as_users_write_them(name, text, value):
    assert getattr(settings.load({name: text}), name.lower()) == value


@pytest.mark.parametrize("name", ["CACHE", "CACHE_SIZE", "JOBS", "DEVICE_FLAGS"])
def test_a_bad_setting_is_named(name):
    with pytest.raises(SyclToolError, match=f"SYCL_TOOL_{name} is"):
        settings.load({name: "it's"})
