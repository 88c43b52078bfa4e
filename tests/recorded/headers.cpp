namespace sycl { inline namespace v1 { // core
struct queue { template <class T> void copy2d(T); }; // core
class stream; // core
enum class backend { host, opencl }; // core
template <class T> struct traits {}; // core
template <backend B> struct native; // core
template <class T> int show(T) { return 0; } // core
template <class T> int print(T value) { return show(value); } // core
inline int show(queue) { return 1; } // overload
template <> struct traits<queue> {}; // specialization
inline bool operator==(queue, queue) { return true; } // operator
template <class T> void queue::copy2d(T) {} // member
template <> struct native<backend::opencl> {}; // for_opencl
template <class T> struct buffer {}; // buffer
template <class T> struct traits<buffer<T>> {}; // buffer
class stream { int size(); }; // stream
inline int stream::size() { return 0; } // stream
inline int show(const stream &) { return 2; } // for_stream
enum colour { red }; // enumerator
using real = float; // alias
namespace ext {} // namespace
namespace ext { struct half {}; } // half
int second(int); // function
namespace ext { // around
int inside(int); // inside
} // around
namespace detail { struct builder; } // core
namespace old::detail { using namespace sycl::detail; } // using
namespace bits { enum class flag { on }; } // flag
namespace bits { template <class T> T operator|(T, T); } // any_operands
} } // core
