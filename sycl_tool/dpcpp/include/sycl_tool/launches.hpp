// Hands the run time a kernel object in the device's layout. The edits in dpcpp/edited_headers.py
// call this where SYCL launches a kernel.
#pragma once
#pragma GCC system_header

#include <sycl/detail/cg_types.hpp>
#include <sycl/detail/kernel_desc.hpp>

#include <sycl_tool/marks.hpp>

#include <memory>

namespace __sycl_tool {
// Returns the object's bytes in the device's order. The caller deletes them.
inline char *rearranged(const entry &kernel, const char *object) {
  char *bytes = new char[kernel.rearranged_size]();
  const piece *pieces = kernel.at<piece>(kernel.pieces_at);
  for (const piece *each = pieces; each != pieces + kernel.piece_count; ++each)
    __builtin_memcpy(bytes + each->device, object + each->host, each->size);
  return bytes;
}

using stored_kernel = std::unique_ptr<sycl::detail::HostKernelBase>;

struct no_kernel {
  void operator()() const {}
};

// Holds a kernel object of any type, so that no kernel needs virtual functions of its own.
template <class Unused = void> struct any_kernel : sycl::detail::HostKernel<no_kernel, Unused, 1> {
  void *object;
  void (*destroy)(void *);

  any_kernel(void *object, void (*destroy)(void *))
      : any_kernel::HostKernel(no_kernel()), object(object), destroy(destroy) {}
  any_kernel(const any_kernel &) = delete;
  ~any_kernel() override { destroy(object); }
  char *getPtr() override { return static_cast<char *>(object); }

  __attribute__((noinline)) static void own(stored_kernel &stored, void *object, void (*destroy)(void *)) {
    std::unique_ptr<void, void (*)(void *)> until_owned(object, destroy);
    stored.reset(new any_kernel(object, destroy));
    until_owned.release();
  }
};

// In here, a kernel's own operator new is not used.
template <class Kernel> struct boxed {
  Kernel object;
};
template <class T> void destroy(void *object) { delete static_cast<T *>(object); }

template <unsigned long Size, unsigned long Alignment> struct kernel_bytes {
  alignas(Alignment) char bytes[Size];

  __attribute__((noinline)) static void copy(stored_kernel &stored, const void *kernel) {
    any_kernel<>::own(stored, __builtin_memcpy(new kernel_bytes, kernel, Size), destroy<kernel_bytes>);
  }
};

// SYCL makes host code of every kernel, which never runs and only serves debuggers. Without debug
// information, that code is checked and not emitted.
template <class Kernel, class Argument, int Dimensions, class Reference>
void store(stored_kernel &stored, Reference &&kernel) {
  if (has_debugger)
    stored.reset(new sycl::detail::HostKernel<Kernel, Argument, Dimensions>(static_cast<Reference &&>(kernel)));
  else if constexpr (__is_trivially_copyable(Kernel))
    kernel_bytes<sizeof(Kernel), alignof(Kernel)>::copy(stored, __builtin_addressof(kernel));
  else
    any_kernel<>::own(stored, new boxed<Kernel>{Kernel(static_cast<Reference &&>(kernel))}, destroy<boxed<Kernel>>);
}

template <class Exception, class Code> [[noreturn]] __attribute__((noinline)) void fail(Code code, const char *text) {
  throw Exception(make_error_code(code), text);
}

// It keeps the original alive, which owns what the copied accessors refer to.
template <class Base, int Dimensions = 1>
struct rearranged_kernel : sycl::detail::HostKernel<no_kernel, void, Dimensions> {
  Base *original;
  char *bytes;

  rearranged_kernel(Base *original, char *bytes)
      : rearranged_kernel::HostKernel(no_kernel()), original(original), bytes(bytes) {}
  rearranged_kernel(const rearranged_kernel &) = delete;
  ~rearranged_kernel() override {
    delete[] bytes;
    delete original;
  }
  char *getPtr() override { return bytes; }
};

// Returns the bytes from which the run time takes the arguments of the kernel in `stored`.
template <class Base>
__attribute__((noinline)) char *arguments_of(const entry &kernel, std::unique_ptr<Base> &stored, char *object) {
  if (kernel.rearranged_size == 0) return object;
  char *bytes = rearranged(kernel, object);
  stored.reset(new rearranged_kernel<Base>(stored.release(), bytes));
  return bytes;
}

template <class Base> __attribute__((noinline)) char *arguments_of(const entry &kernel, std::unique_ptr<Base> &stored) {
  return arguments_of(kernel, stored, stored->getPtr());
}

// The same for a launch without a handler, where SYCL only refers to the kernel object.
template <class Name, class Reference> class direct_kernel : public Reference {
  char *bytes = nullptr;

public:
  using Reference::Reference;
  ~direct_kernel() override { delete[] bytes; }

  char *getPtr() override {
    if (entry_of<Name>().rearranged_size == 0) return Reference::getPtr();
    return bytes ? bytes : bytes = rearranged(entry_of<Name>(), Reference::getPtr());
  }
  std::unique_ptr<sycl::detail::HostKernelBase> takeOrCopyOwnership() const override {
    auto stored = Reference::takeOrCopyOwnership();
    arguments_of(entry_of<Name>(), stored);
    return stored;
  }
};
} // namespace __sycl_tool
