"""Settings, as users write them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sycl_tool import settings
from sycl_tool.errors import SyclToolError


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


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_any_text_survives_as_a_settings_value(text):
    assert settings.percent_decoded(settings.percent_encoded(text)) == text
