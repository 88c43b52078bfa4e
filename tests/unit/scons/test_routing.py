from SCons.Action import Action


def test_the_user_sees_their_own_command_and_editors_see_no_option_of_intels(env):
    env.Replace(CXXFLAGS=["-O2", "-qmkl"], SYCL_TARGETS=["spir64", "spir64_x86_64"])
    action = Action("$CXXCOM")
    assert action.strfunction([], [], env) == "g++ -fsycl -c -O2 -qmkl a.cpp"
    words = action.strfunction([], [], env, None, {"TEMPFILE": None}).split()
    assert ("-qmkl" in words, "-DSYCL_TOOL_TARGETS=spir64,spir64_x86_64" in words) == (False, True)
