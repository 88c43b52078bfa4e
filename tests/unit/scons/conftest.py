import pytest
from SCons.Environment import Environment

from sycl_tool import scons


@pytest.fixture
def env(tools):
    made = Environment(tools=[], ENV={"PATH": f"{tools.prefix.parent}/bin"})
    for generic in ("cc", "cxx", "link", "ar"):
        made.Tool(generic)
    made.Replace(CXX="g++", CC="gcc", CXXCOM="$CXX -c $CXXFLAGS a.cpp", LINK="g++")
    scons.generate(made)
    return made
