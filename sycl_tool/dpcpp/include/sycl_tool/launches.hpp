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

struct no_kernel {
  void operator()() const {}
};

template <unsigned long Size, unsigned long Alignment> struct kernel_bytes : no_kernel {
  alignas(Alignment) char bytes[Size];
};

// SYCL makes host code of every kernel, which never runs and only serves debuggers. Without debug
// information, that code is checked and not emitted, and kernels of one size share their storage.
template <class Kernel, class Argument, int Dimensions, class Reference>
sycl::detail::HostKernelBase *stored(Reference &&kernel) {
#ifdef __SYCL_TOOL_NO_DEBUGGER
  if (__is_trivially_copyable(Kernel)) {
    kernel_bytes<sizeof(Kernel), alignof(Kernel)> copy;
    __builtin_memcpy(copy.bytes, static_cast<const void *>(__builtin_addressof(kernel)), sizeof(Kernel));
    return new sycl::detail::HostKernel<decltype(copy), void, 1>(copy);
  }
#endif
  return new sycl::detail::HostKernel<Kernel, Argument, Dimensions>(static_cast<Reference &&>(kernel));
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
    arguments_of(entry_of<Name>(), stored, stored->getPtr());
    return stored;
  }
};
} // namespace __sycl_tool
