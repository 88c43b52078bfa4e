import pytest

from sycl_tool.scons import usage


@pytest.mark.parametrize(
    ("kind", "follows_targets"),
    [(usage.NOTHING, False), (usage.RUN_TIME, False), (usage.PASSES, True), (usage.IMAGES, True)],
)
def test_a_signature_follows_only_what_has_shaped_the_output(env, kind, follows_targets):
    def state(**variables):
        return usage.state(usage.Usage(kind), env.File("a.o"), env.Clone(**variables), "")

    assert state(SYCL_JOBS=3, SYCL_VERBOSE="on", CXX="$( nice $) g++") == state()
    assert (state(SYCL_TARGETS="spir64_gen") != state()) == follows_targets
