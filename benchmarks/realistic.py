"""A project shaped like real ones.

It has a config.h, a heavy common header, an own header first in each file, reductions, and unnamed
lambdas behind a forall.
"""

_CONFIG = """#ifndef CONFIG_H
#define CONFIG_H
#define _XOPEN_SOURCE 700
#define SYCL2020_DISABLE_DEPRECATION_WARNINGS
#define FIELD_SIZE 4096
#endif
"""
_COMMON = """#pragma once
#include "config.h"

#include <unistd.h>

#include <algorithm>
#include <functional>
#include <map>
#include <random>
#include <regex>
#include <sstream>
#include <unordered_map>

#include <sycl/sycl.hpp>

template <class T> struct View {
  T *data;
  T &operator()(int i) const { return data[i % FIELD_SIZE]; }
};

struct Options {
  std::map<std::string, std::string> values;
  double number(const std::string &name) const { return std::stod(values.at(name)); }
};

template <class Body> void forall(sycl::queue &q, Body body) {
  q.parallel_for(sycl::range<1>(FIELD_SIZE), [=](sycl::id<1> i) { body(int(i[0])); }).wait();
}

template <class Term> double sum_of(sycl::queue &q, Term term) {
  double *total = sycl::malloc_shared<double>(1, q);
  *total = 0;
  q.parallel_for(sycl::nd_range<1>(FIELD_SIZE, 64), sycl::reduction(total, sycl::plus<>()),
                 [=](sycl::nd_item<1> i, auto &sum) { sum += term(int(i.get_global_id(0))); })
      .wait();
  const double result = *total;
  sycl::free(total, q);
  return result;
}
"""
_HEADER = """#ifndef PART{n}_HPP
#define PART{n}_HPP
#include "common.hpp"
double part{n}(sycl::queue &q, View<float> field);
#endif
"""
_SOURCE = """#include "part{n}.hpp"

double part{n}(sycl::queue &q, View<float> field) {{
  forall(q, [=](int i) {{ field(i) = i % 64 + {n}; }});
  forall(q, [=](int i) {{ field(i) = field(i) * 0.5f + 1; }});
  return {result};
}}
"""
_MAIN = """{includes}
int main() {{
  sycl::queue q;
  const View<float> field{{sycl::malloc_shared<float>(FIELD_SIZE, q)}};
  double total = 0;
{calls}  std::printf("%.0f\\n", total);
}}
"""


def of_files(count: int) -> dict[str, str]:
    """Every fourth file ends in a reduction."""
    files = {"config.h": _CONFIG, "common.hpp": _COMMON}
    for n in range(count):
        result = "field(1)" if n % 4 else "sum_of(q, [=](int i) { return field(i); })"
        files[f"part{n}.hpp"] = _HEADER.format(n=n)
        files[f"part{n}.cpp"] = _SOURCE.format(n=n, result=result)
    files["main.cpp"] = _MAIN.format(
        includes="".join(f'#include "part{n}.hpp"\n' for n in range(count)),
        calls="".join(f"  total += part{n}(q, field);\n" for n in range(count)),
    )
    return files
