"""A slice of the kernel oracle: generated programs give what the host computes, on any route."""

from collections import Counter

import pytest

import generator
import kernel_oracle
from kernel_oracle import FALLBACK, Route
from support import HOSTS, need


@pytest.mark.parametrize(
    ("seed", "routes"),
    [
        (1, [Route("g++", form="archive"), Route("clang++", form="plugin")]),
        (2, [Route("g++ 15", form="shared")]),
        (3, [Route("icpx", form="prelinked"), Route("icpx", "-O2"), Route(FALLBACK)]),
        (4, [Route(FALLBACK, "-flto"), Route("g++", "-flto")]),
    ],
)
def test_generated_kernels_give_what_the_host_computes(seed, routes):
    routes = [r._replace(host=need(HOSTS[r.host])) if r.host in HOSTS else r for r in routes]
    made = generator.program(seed, sources=len(routes), pieces=4)
    assert kernel_oracle.outcome(made, routes) == (Counter(right=sum(made.kernels.values())), "")


def test_an_inline_function_whose_lambda_the_compilers_lay_out_differently_links():
    made = generator.program(92, sources=3, pieces=0)
    assert "std::min" in made.files["shared.hpp"].partition("inline void shared")[0]
    routes = [Route(FALLBACK), Route(need(HOSTS["clang++"])), Route()]
    assert list(kernel_oracle.outcome(made, routes).counts) == ["right"]


@pytest.mark.parametrize(("seed", "outcome"), [(0, "fell back"), (13, "refused")])
def test_generated_hazards_are_right_or_refused(seed, outcome):
    made = generator.program(seed, sources=1, pieces=0, hazard=True)
    assert list(kernel_oracle.outcome(made, [Route()]).counts) == [outcome]
