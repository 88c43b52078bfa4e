from sycl_tool.formats import notes
from sycl_tool.link import sycl_images

from made_links import CPU, grouped
from support import part


def test_an_images_key_follows_its_parts_and_options_alone():
    def keys(*parts):
        return [sycl_images._key("tools", group.options, group) for group in grouped(*parts)]

    first, second = part("a", "A", target=CPU), part("b", "B", target=CPU)
    assert keys(first, second)[0] == keys(first, part("edited", "B", target=CPU))[0]
    assert keys(first, second)[1] != keys(first, part("edited", "B", target=CPU))[1]
    assert keys(first) != keys(part("a", "A", target=CPU, note=notes.Note([], [["-g"]], {})))


def test_an_image_for_the_cpu_is_keyed_by_the_processor_that_links_it(monkeypatch):
    (group,) = grouped(part("a", "A", target=CPU))
    before = sycl_images._key("tools", [], group)
    monkeypatch.setattr("sycl_tool.toolchain.probe.processor", lambda: "flags: other")
    assert sycl_images._key("tools", [], group) != before
