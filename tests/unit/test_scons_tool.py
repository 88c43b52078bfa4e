"""The commands and signatures that the SCons tool makes."""

import pytest
from SCons.Environment import Environment
from SCons.Errors import UserError

from sycl_tool import scons


@pytest.fixture
def env(tools):
    made = Environment(tools=[], ENV={"PATH": f"{tools.prefix.parent}/bin"})
    for generic in ("cc", "cxx", "link", "ar"):
        made.Tool(generic)
    made.Replace(CXX="g++", CXXCOM="$CXX -c $CXXFLAGS", LINK="g++")
    scons.generate(made)
    return made


def signature(env):
    return env.subst("$CXXCOM", raw=2)


def test_only_cxx_and_links_go_through_us_unless_c_asks_for_offloading(env):
    def is_ours(command):
        return env.subst(command).split()[0].endswith("/sycl-c++")

    assert [*map(is_ours, ("$CXXCOM", "$_SYCL_WHOLE_LINKCOM", "$CCCOM"))] == [True, True, False]
    env.Replace(CFLAGS="-fopenmp-targets=x86_64", SYCL_ENABLE=False)
    assert [*map(is_ours, ("$CXXCOM", "$CCCOM"))] == [False, True]


def test_the_user_sees_their_own_command_and_editors_see_no_option_of_intels(env):
    env.Replace(CXXFLAGS=["-O2", "-qmkl"], SYCL_TARGETS=["spir64", "spir64_x86_64"])
    assert env.subst("$CXXCOMSTR") == "g++ -fsycl -c -O2 -qmkl"
    words = env.subst("$CXXCOM").split()
    assert ("-qmkl" in words, "-DSYCL_TOOL_TARGETS=spir64,spir64_x86_64" in words) == (False, True)


def test_a_signature_follows_what_shapes_the_output_and_holds_no_path(env, tools):
    before = signature(env)
    assert str(tools.prefix) not in before
    assert signature(env.Clone(SYCL_JOBS=3, SYCL_VERBOSE="on")) == before
    assert signature(env.Clone(SYCL_DEVICE_FLAGS=["-O1"])) != before


def test_a_bad_value_is_the_users_error(env):
    with pytest.raises(UserError, match="SYCL_ENABLE is 'maybe'"):
        env.Clone(SYCL_ENABLE="maybe").subst("$CXXCOM")
