// Lets host code be compiled before anything is known about its kernels.
//
// SYCL asks KernelInfo<Name> for a kernel's name and arguments. Here the answer comes from a slot,
// one for each Name, which points into a table. dpcpp/slots.py writes the table and fills the slots
// in the finished object.
#pragma once
#pragma GCC system_header

#ifdef __SYCL_TOOL_LTO
#include <typeinfo>
#endif

// Keeps a constructor or destructor out of line. g++ gives each two symbols and clang only one, and
// link-time optimization drops both of g++'s if the linker has taken clang's.
#if defined(__clang__) || defined(__SYCL_TOOL_LTO)
#define __SYCL_TOOL_CALLED
#else
#define __SYCL_TOOL_CALLED __attribute__((noinline))
#endif

namespace __sycl_tool {
// Bytes of a kernel object that the device expects at another offset.
struct piece {
  int host, device, size;
};

// One kernel of the table. A member that ends in `_at` counts bytes from the start of the entry.
struct entry {
  int name_at, file_at, function_at, line, column, is_esimd, has_special_captures;
  int parameter_count, parameters_at;
  // The size is 0 if host and device lay out the kernel object alike.
  int rearranged_size, piece_count, pieces_at;

  template <class T> const T *at(int offset) const {
    return static_cast<const T *>(static_cast<const void *>(reinterpret_cast<const char *>(this) + offset));
  }
  const char *name() const { return at<char>(name_at); }
  template <class Parameter> const Parameter &parameter(int index) const { return at<Parameter>(parameters_at)[index]; }
};

#ifdef __SYCL_TOOL_NO_DEBUGGER
constexpr bool has_debugger = false;
#else
constexpr bool has_debugger = true;
#endif

// Only DPC++ has a use for the function that marks a kernel.
#ifdef __SYCL_TOOL_OWN_HOST
constexpr bool knows_kernels = false;
#else
constexpr bool knows_kernels = true;
#endif

// An accessor that has no conversion to its element gets one to this.
struct nothing;

struct position {
  const void *table;
  int offset;
};

#ifdef __SYCL_TOOL_LTO
#define __SYCL_TOOL_TABLE_START nullptr
#else
// The real table takes the place of this section's contents, and gets a symbol of its own. It is not
// merely local, since DPC++ makes such a variable weak and the linker would keep one for all files.
extern "C" {
#ifdef __clang__
__attribute__((no_sanitize("address")))
#endif
__attribute__((weak, visibility("hidden"), section(".rodata.sycl_table")))
inline const int __sycl_tool_table = 0;
}
#define __SYCL_TOOL_TABLE_START &__sycl_tool_table
#endif

// A launch asks for its entry many times. g++ may keep the answer, since no slot changes at run time.
#ifndef __clang__
__attribute__((const))
#endif
__attribute__((noinline)) inline const entry *entry_at(const volatile position *slot) noexcept {
  return reinterpret_cast<const entry *>(static_cast<const char *>(slot->table) + slot->offset);
}

// Does what a local static would, with less code for each kernel. A race only wastes one object.
template <class T> __attribute__((noinline)) T *made_once(T *&kept, T *(*make)()) {
  T *found = __atomic_load_n(&kept, __ATOMIC_ACQUIRE);
  if (found) return found;
  T *made = make();
  return __atomic_compare_exchange_n(&kept, &found, made, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) ? made : found;
}

// All that depends on a kernel's name alone is local, or the linker would mix up two files' slots.
namespace {
// Its symbol shows the host compiler's own name for the type.
template <class Name> struct slot {
  __attribute__((used)) static inline volatile position value{__SYCL_TOOL_TABLE_START, -1234567891};
};

#ifdef __SYCL_TOOL_LTO
// Nothing can be written into the compiler's intermediate code, so there the table is a separate
// variable, and a slot is looked up by its name. linked_table.hpp defines this function.
const int *linked_table();

inline const entry *find_entry(const char *key) {
  const char *volatile hidden_from_optimizer = reinterpret_cast<const char *>(linked_table());
  const char *table = hidden_from_optimizer;
  const int *row = reinterpret_cast<const int *>(table) + 1;
  while (__builtin_strcmp(table + row[0], key) != 0) row += 2;
  return reinterpret_cast<const entry *>(table + row[1]);
}
#endif

template <class Name> inline const entry &entry_of() {
  // The object gets this symbol only if the compiler emits code that can launch a kernel.
  __asm__(".set __sycl_tool_reads_a_slot, 1");
#ifdef __SYCL_TOOL_LTO
  static const entry *const found = (void(&slot<Name>::value), find_entry(typeid(slot<Name>).name()));
  return *found;
#else
  return *entry_at(&slot<Name>::value);
#endif
}

// Nothing here is constexpr, so a use at compile time that we do not know of fails to compile.
template <class Name, class Parameter> struct kernel_info {
  static const char *getName() { return entry_of<Name>().name(); }
  static unsigned getNumParams() { return entry_of<Name>().parameter_count; }
  static const Parameter &getParamDesc(int index) { return entry_of<Name>().template parameter<Parameter>(index); }
  static bool isESIMD() { return entry_of<Name>().is_esimd; }
  static long getKernelSize() { return 0; }
#ifdef NDEBUG
  static const char *getFileName() { return ""; }
  static const char *getFunctionName() { return ""; }
  static unsigned getLineNumber() { return 0; }
  static unsigned getColumnNumber() { return 0; }
#else
  static const char *getFileName() { return text(&entry::file_at); }
  static const char *getFunctionName() { return text(&entry::function_at); }
  static unsigned getLineNumber() { return entry_of<Name>().line; }
  static unsigned getColumnNumber() { return entry_of<Name>().column; }
#endif

private:
  static const char *text(int entry::*offset) {
    const entry &kernel = entry_of<Name>();
    return kernel.at<char>(kernel.*offset);
  }
};
} // namespace

// Stands where a launch has its kernel's name, for each free function in the integration header.
template <int Index> struct free_function;

// sycl/kernel_bundle.hpp defines it.
template <class Id, class Text> Id kernel_id_named(Text name);
} // namespace __sycl_tool
