"""Which pass gets which option."""

import pytest

from sycl_tool.cmdline.command import Command, parse_options, words_of
from sycl_tool.cmdline.table import Route
from sycl_tool.compile.passes.flags import Flags, Given
from sycl_tool.toolchain.effective import Effective
from sycl_tool.toolchain.kinds import GCC
from sycl_tool.toolchain.probe import HostFacts


def flags_of(text, hidden="", macros=()):
    """`hidden` is what the host compiler says that it adds."""
    given = Given.by(Command.parse(text.split()), [])
    seen = list(parse_options([*hidden.split(), *given.for_both_sides(GCC)]))
    preprocessor = [option for option in seen if option.route is Route.PREPROCESSOR]
    effective = Effective("cc1plus", preprocessor, [o for o in seen if o not in preprocessor])
    facts = HostFacts({"__cplusplus": "201703L", **dict.fromkeys(macros, "1")}, [])
    return Flags(given, facts, effective)


def passes_of(*arguments, **options):
    flags = flags_of(*arguments, **options)
    passes = {"device": flags.device(), "g++": flags.own_host(), "dpcpp": flags.dpcpp_host()}
    return {name: [*p.code, *words_of(p.preprocessor), *p.warnings] for name, p in passes.items()}


@pytest.mark.parametrize(
    ("words", "looked_for", "reached"),
    [
        ("-O3", "-O3", "device g++ dpcpp"),
        ("-isystem x", "x", "device g++ dpcpp"),
        ("-Wp,-DX", "-DX", "device g++ dpcpp"),
        ("-fno-signed-char", "-fno-signed-char", "device g++ dpcpp"),
        ("-fPIC", "-fPIC", "g++ dpcpp"),
        ("-flto", "-flto", "g++"),
        ("-fsome-future-option", "-fsome-future-option", "device g++ dpcpp"),
        ("-ferror-limit=1", "-ferror-limit=1", "device dpcpp"),
        ("-fsycl-unnamed-lambda", "-fsycl-unnamed-lambda", "device dpcpp"),
        ("-Xarch_device -O1", "-O1", "device"),
        ("-Xarch_host -O1", "-O1", "g++ dpcpp"),
        ("-lm", "-lm", ""),
    ],
)
def test_where_options_go(words, looked_for, reached):
    assert [name for name, got in passes_of(words).items() if looked_for in got] == reached.split()


def test_what_the_host_compiler_adds_reaches_dpcpp_and_its_cache_keys():
    passes = passes_of("-O2", hidden="-DX -fshort-enums")
    assert [{"-DX", "-fshort-enums"} <= set(got) for got in passes.values()] == [True, False, True]
    assert flags_of("-O2", hidden="-DX").unseen() == ["-DX"]


def test_floating_point_is_ieee_unless_the_host_compiler_ends_up_with_fast_math():
    assert "-fp-model=precise" in passes_of("-O2")["device"]
    assert "-fp-model=precise" not in passes_of("-Ofast", macros=["__FAST_MATH__"])["device"]
    undone = passes_of("-Ofast -O3")["device"]
    assert ("-fp-model=precise" in undone, "-Ofast" in undone) == (True, False)


def test_only_kernels_are_told_to_fuse_and_the_users_choice_comes_later():
    def contraction(options):
        found = passes_of(options).items()
        return {name: [word for word in words if "contract" in word] for name, words in found}

    default, unfused = contraction("-O2"), contraction("-ffp-contract=off")
    assert [name for name, words in default.items() if words] == ["device"]
    assert {words[-1] for words in unfused.values()} == {"-ffp-contract=off"}


def test_what_a_later_link_is_told():
    noted = flags_of("-g -O2 -Wall -Xcuda-ptxas -v -Xarch_device -fsanitize=address").device_link()
    wanted = "-fp-model=precise|-Xcuda-ptxas -v|-g|-O2|-Xarch_device -fsanitize=address"
    assert [" ".join(option) for option in noted] == wanted.split("|")
