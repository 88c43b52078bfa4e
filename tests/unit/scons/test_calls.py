import pytest
from SCons.Action import Action

from sycl_tool.scons import calls
from sycl_tool.scons.calls import Job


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
