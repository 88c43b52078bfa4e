// Unnamed kernels wherever C++ allows one, and kernel names of every kind. Prints "ok".
#include <cmath>
#include <cstdio>
#include <tuple>

#include "probe.hpp"

static sycl::queue queue{sycl::property::queue::in_order()};
static int *const shared = sycl::malloc_shared<int>(1031, queue);
static int failures = 0;

static void expect(int line, int wanted) {
  queue.wait();
  if (*shared != wanted) {
    std::printf("line %d gave %d\n", line, *shared);
    ++failures;
  }
  *shared = -2;
}
#define EXPECT(wanted) expect(__LINE__, wanted)
#define PUT(...) (*out = ON_DEVICE(__VA_ARGS__))

template <class Kernel> int ran(Kernel kernel) {
  queue.single_task(kernel).wait();
  return *shared;
}
template <class Value> int stored(Value value) {
  return ran([out = shared, value] { PUT(value()); (void)value; });
}

// In initializers.
auto first = [] { return 1; }; auto second = [] { return 2; };
static const auto third = [] { return 3; };
inline auto fourth = [] { return 4; };
template <int N> const auto numbered = [] { return N; };
namespace inner {
const int fifth = stored([] { return 5; });
}

struct Members {
  int initialized = stored([] { return 6; });
  int constructed, argument;
  Members(int given = stored([] { return 7; })) : constructed(stored([] { return 8; })), argument(given) {}
  void by_copy(int *out) const { queue.single_task([*this, out] { PUT(constructed); }); }
  void overloaded(int *out, int) { queue.single_task([=] { PUT(9); }); }
  void overloaded(int *out, float) { queue.single_task([=] { PUT(10); }); }
  void secret(int *out) { queue.single_task(Private{out}); }
  struct Tag {};

private:
  struct Private {
    int *out;
    void operator()() const { PUT(11); }
  };
};

enum class Colour { red, green };
template <auto Value, class = void> struct Store {
  int *out;
  void operator()() const { PUT(int(Value)); }
};
template <auto> class Numbered;

template <int N> void in_template(int *out) {
  queue.single_task([out
                    ] { PUT(N); });
}
template <bool Early> void discarding(int *out) {
  if constexpr (Early) queue.single_task([=] { PUT(12); }); else queue.single_task([=] { PUT(13); });
}
template <int... N> void expanded(int *out) { (queue.single_task([=] { *out = *out * 10 + N; }), ...); }
template <int... N> void expanded_left(int *out) {
  (..., queue.submit([&](sycl::handler &h) { h.single_task([=] { *out = *out * 10 + N; }); }));
}
template <int... N> void expanded_in_list(int *out) {
  for (int result : {ran([=] { *out = *out * 10 + N; })...}) (void)result;
}
template <class... T> void right_fold(int *out, T... n) { queue.single_task([=] { *out = (n - ...); }); }
template <class... T> void left_fold(int *out, T... n) { queue.single_task([=] { *out = (... - n); }); }
template <class... T> void listed(int *out, T... n) {
  queue.parallel_for(1031, [n..., out](sycl::id<1> i) { out[i] = (n - ...); });
}
inline void in_inline(int *out) { queue.single_task([=] { PUT(14); }); }
static void in_static(int *out) { queue.single_task([=] { PUT(15); }); }
namespace {
void in_anonymous(int *out) { queue.single_task([=] { PUT(16); }); }
} // namespace

#define BOTH(a, b)                                                                                 \
  auto a = [=] { PUT(17); };                                                                       \
  auto b = [=] { PUT(18); }

static void places(int *out) {
  stored(second), EXPECT(2);
  stored(first), EXPECT(1);
  stored(third), EXPECT(3);
  stored(fourth), EXPECT(4);
  stored(numbered<40>), EXPECT(40);
  stored(numbered<41>), EXPECT(41);
  Members members;
  *out = inner::fifth * 100 + members.initialized * 10 + members.argument, EXPECT(567);
  members.by_copy(out), EXPECT(8);
  members.overloaded(out, 1.f), EXPECT(10);
  members.overloaded(out, 1), EXPECT(9);
  in_template<21>(out), EXPECT(21);
  in_template<20>(out), EXPECT(20);
  in_inline(out), EXPECT(14);
  in_static(out), EXPECT(15);
  in_anonymous(out), EXPECT(16);
  auto generic = [&](auto value) { queue.single_task([=] { PUT(int(sizeof value)); }); };
  generic(1.0), EXPECT(8);
  generic('a'), EXPECT(1);
}

static void look_alikes(int *out) {
#ifndef __SYCL_DEVICE_ONLY__
  auto only_on_host = [=] { *out = 0; };
  only_on_host();
#endif
  auto a = [=] { PUT(1); }; auto b = [=] { PUT(2); }; auto c = [=] { PUT(3); };
  ran(c), EXPECT(3);
  ran(a), EXPECT(1);
  ran(b), EXPECT(2);
  BOTH(d, e);
  ran(e), EXPECT(18);
  ran(d), EXPECT(17);
  discarding<false>(out), EXPECT(13);
  discarding<true>(out), EXPECT(12);
  *out = 0, expanded<1, 2, 3>(out), EXPECT(123);
  *out = 0, expanded_left<4, 5, 6>(out), EXPECT(456);
  *out = 0, expanded_in_list<7, 8, 9>(out), EXPECT(789);
  ran([out,
       spread = 19
      ] { PUT(spread); (void)spread; }), EXPECT(19);
}

static void names(int *out) {
  struct Local {
    int *out;
    void operator()() const { PUT(22); }
  };
  ran(Local{out}), EXPECT(22);
  Members().secret(out), EXPECT(11);
  ran(Store<short{3}>{out}), EXPECT(3);
  ran(Store<4u, Members::Tag>{out}), EXPECT(4);
  ran(Store<Colour::green>{out}), EXPECT(1);
  queue.parallel_for<class dot>(1, [=](auto) { PUT(23); }), EXPECT(23);
  queue.single_task<class stream>([=] { PUT(24); }), EXPECT(24);
  queue.parallel_for<class exp>(1, [=](auto) { PUT(25); }), EXPECT(25);
  queue.single_task<Numbered<short{5}>>([=] { PUT(26); }), EXPECT(26);
}

static void made_by_sycl(int *out) {
  struct Local { int n; };
  queue.fill(reinterpret_cast<Local *>(out), Local{27}, 1031), EXPECT(27);
  *out = 0;
  queue.parallel_for(sycl::range<1>(64), sycl::reduction(out, sycl::plus<>()),
                     [=](sycl::id<1>, auto &sum) { sum += ON_DEVICE(2); }), EXPECT(128);
  queue.submit([&](sycl::handler &handler) {
    handler.parallel_for_work_group(sycl::range<1>(1), sycl::range<1>(1), [=](sycl::group<1> group) {
      group.parallel_for_work_item([&](sycl::h_item<1>) { PUT(28); });
    });
  }), EXPECT(28);
  sycl::buffer<int, 2> from({2, 2}), to({2, 2});
  queue.submit([&](sycl::handler &h) { h.fill(sycl::accessor(from, h), 29); });
  queue.submit([&](sycl::handler &h) { h.copy(sycl::accessor(from, h, sycl::read_only), sycl::accessor(to, h)); });
  *out = sycl::host_accessor(to)[1][1], EXPECT(29);
}

static void captures(int *out, int a, int b) {
  right_fold(out, 100, 20, 3), EXPECT(83);
  left_fold(out, 100, 20, 3), EXPECT(77);
  listed(out, 100, 20, 3), EXPECT(83);
  constexpr int limit = 100;
  auto reordered = [=] { return std::min(limit, a) * 10 + b; };
  decltype(reordered) several[] = {reordered, reordered};
  ran([=] { *out = several[1](); }), EXPECT(12);
  ran([=] { *out = std::min(limit, a) * 10 + b; }), EXPECT(12);
  queue.parallel_for(1031, [=](sycl::id<1> i) { out[i] = std::min(limit, b) * 10 + a; }), EXPECT(21);
  const int folded = 4;
  queue.parallel_for(1031, [=](auto i) { out[i] = folded * (i * 0 + a) + b; }), EXPECT(6);
  sycl::buffer<int> buffer(1);
  queue.submit([&](sycl::handler &handler) {
    sycl::accessor result(buffer, handler);
    handler.single_task([=] { const int low = std::min(limit, a); result[0] = low * 10 + b; });
  });
  *out = sycl::host_accessor(buffer)[0], EXPECT(12);
}

int main(int argc, char **) {
  places(shared);
  look_alikes(shared);
  names(shared);
  made_by_sycl(shared);
  captures(shared, argc, argc + 1);
  if (!failures) std::puts("ok");
}
