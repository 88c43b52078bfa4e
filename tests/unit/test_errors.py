from sycl_tool import errors


def test_a_long_list_of_long_names_stays_short():
    text = errors.listed(f"start{'x' * 9000}end{number}" for number in range(100))
    assert len(text) < 4000
    assert all(part in text for part in ("start", "end0", "and 88 more"))
