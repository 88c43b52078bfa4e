def test_the_cache_shows_its_entries_until_it_is_cleared(sycl_tool):
    assert "images 1 " in " ".join(sycl_tool("cache").split())
    sycl_tool("cache --clear")
    assert "images 0 " in " ".join(sycl_tool("cache").split())
