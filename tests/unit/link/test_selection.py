from collections import Counter

import pytest

from sycl_tool.errors import SyclToolError
from sycl_tool.formats.inputs import Input
from sycl_tool.formats.view import View
from sycl_tool.link import linkers, selection

from support import STORED, archive, write


def test_a_linker_that_does_not_say_what_it_takes_is_refused(tools, run_time, monkeypatch):
    tools.drive("-fsycl -c launches.cpp")
    monkeypatch.setattr(linkers.Linker, "taken", lambda *_: [])
    with pytest.raises(SyclToolError, match="does not say which members it takes"):
        tools.drive(f"-u _Z5twicei {archive('libk.a', 'launches.o')} -o app")


def test_the_trace_chooses_members():
    write({"lib.a": ""})
    items = [Input("lib.a", name, View.of_file(str(STORED))) for name in ("used.o", "spare.o")]
    judged = selection._judge(None, "lib.a", items, Counter([("lib.a", "used.o")]))
    assert [(item.member, bool(entry)) for item, entry in judged] == [
        ("used.o", True),
        ("spare.o", False),
    ]
