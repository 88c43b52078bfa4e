"""SYCL's headers are edited only where every launch in them is understood."""

from sycl_tool.dpcpp import edited_headers

INFO = "template <class KernelNameType> struct KernelInfo {};\n"
CHECK = """static_assert(
    sizeof(KernelType) == detail::getKernelSize<KernelName>(),
    "Unexpected kernel lambda size");
"""
LAUNCH = CHECK + "pass(MHostKernel->getPtr());\n"


def test_a_known_launch_is_edited_and_no_line_moves():
    edited = edited_headers.edit({"info": INFO, "launch": LAUNCH + "last", "other": "int x;"})
    assert list(edited) == ["info", "launch"]
    assert "getKernelSize" not in edited["launch"]
    assert edited["launch"].split("\n").index("last") == LAUNCH.count("\n")


def test_a_launch_of_an_unknown_form_makes_the_headers_unknown():
    for second in (CHECK, LAUNCH.replace("getKernelSize", "sizeOfKernel")):
        assert edited_headers.edit({"info": INFO, "launch": LAUNCH + second}) == {}
    assert edited_headers.edit({"launch": LAUNCH}) == {}


def test_a_handle_keeps_its_moves_and_any_special_member_of_its_own():
    def edited(text):
        headers = {"info": INFO, "launch": LAUNCH, "h": f"\n{text}"}
        return edited_headers.edit(headers).get("h", text)

    implicit = edited("class buffer_plain {\n  int x;\n};")
    assert "buffer_plain(buffer_plain &&) = default;" in implicit
    assert implicit.endswith("private:\n  int x;\n};")
    assert edited("class event : A {\nevent(const event &r) = default;};").count("CALLED") == 2
    for own in ("~queue();", "queue(const queue &other);", "queue &operator=(queue &&);"):
        assert "CALLED" not in edited(f"class queue {{\n{own}\n}};")
