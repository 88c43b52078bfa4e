import pytest
from SCons.Action import Action
from SCons.Errors import UserError


def test_a_bad_value_is_the_users_error(env):
    with pytest.raises(UserError, match="SYCL_ENABLE is 'maybe'"):
        Action("$CXXCOM").strfunction([], [], env.Clone(SYCL_ENABLE="maybe"))
