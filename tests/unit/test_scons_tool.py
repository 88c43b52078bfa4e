"""How the SCons tool reads and rewrites expanded commands."""

import pytest
from SCons.Action import Action
from SCons.Environment import Environment
from SCons.Errors import UserError

from sycl_tool import scons
from sycl_tool.scons import calls, usage
from sycl_tool.scons.calls import Job


@pytest.fixture
def env(tools):
    made = Environment(tools=[], ENV={"PATH": f"{tools.prefix.parent}/bin"})
    for generic in ("cc", "cxx", "link", "ar"):
        made.Tool(generic)
    made.Replace(CXX="g++", CC="gcc", CXXCOM="$CXX -c $CXXFLAGS a.cpp", LINK="g++")
    scons.generate(made)
    return made


def calls_in(text, env):
    found = calls.find(Action(text), env.subst_list(text)[0], [], [], env)
    return [(call.job, call.compiler) for call in found]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("$CXX -c a.cpp", [(Job.SYCL, "g++")]),
        ("A=1 ccache $CXX -c a.cpp > log", [(Job.SYCL, "ccache g++")]),
        ("$CXX -c a.cpp && $CXX a.o -o a", [(Job.LINK, "g++"), (Job.SYCL, "g++")]),
        ("timeout 9 $CXXCOM", [(Job.SYCL, "g++")]),
        ("$CC -c a.c -fopenmp-targets=x86_64", [(Job.OFFLOAD, "gcc")]),
        ("$CC a.o -o a", [(Job.LINK, "gcc")]),
        ("$CC -c a.c", []),
        ("$CXX --version > a.cpp", []),
        ("generate --compiler $CXX a.cpp", []),
        ("echo 'run; $CXX a.cpp'", []),
    ],
)
def test_calls_are_found_where_the_shell_would_run_them(env, text, wanted):
    assert calls_in(text, env) == wanted


def test_opting_out_leaves_sycl_sources_and_links(env):
    env.Replace(SYCL_ENABLE=False)
    texts = ("$CXX -c a.cpp", "$CXX -c a.sycl", "$CXX a.o")
    assert [calls_in(text, env)[0][0] for text in texts] == [Job.PLAIN, Job.SYCL, Job.LINK]


def test_the_user_sees_their_own_command_and_editors_see_no_option_of_intels(env):
    env.Replace(CXXFLAGS=["-O2", "-qmkl"], SYCL_TARGETS=["spir64", "spir64_x86_64"])
    action = Action("$CXXCOM")
    assert action.strfunction([], [], env) == "g++ -fsycl -c -O2 -qmkl a.cpp"
    words = action.strfunction([], [], env, None, {"TEMPFILE": None}).split()
    assert ("-qmkl" in words, "-DSYCL_TOOL_TARGETS=spir64,spir64_x86_64" in words) == (False, True)


@pytest.mark.parametrize(
    ("kind", "follows_targets"),
    [(usage.NOTHING, False), (usage.RUN_TIME, False), (usage.PASSES, True), (usage.IMAGES, True)],
)
def test_a_signature_follows_only_what_has_shaped_the_output(env, kind, follows_targets):
    def state(**variables):
        return usage.state(usage.Usage(kind), env.File("a.o"), env.Clone(**variables), "")

    assert state(SYCL_JOBS=3, SYCL_VERBOSE="on", CXX="$( nice $) g++") == state()
    assert (state(SYCL_TARGETS="spir64_gen") != state()) == follows_targets


def test_a_bad_value_is_the_users_error(env):
    with pytest.raises(UserError, match="SYCL_ENABLE is 'maybe'"):
        Action("$CXXCOM").strfunction([], [], env.Clone(SYCL_ENABLE="maybe"))
