// Stands in front of DPC++'s header of this name. It finds a kernel that another library launches,
// and whose name that library's link has tagged; see formats/kernel_tags.py.
#pragma once
#pragma GCC system_header

#include_next <sycl/kernel_bundle.hpp>

#if defined(__SYCL_TOOL_HOOK) && !defined(__SYCL_DEVICE_ONLY__)
namespace __sycl_tool {
inline bool is_tagged_form(std::string_view tagged, std::string_view name) {
  constexpr std::size_t tag_size = sizeof "U14l_0123456789ab" - 1;
  const std::size_t at = name.substr(0, 4) == "_ZTS" ? 4 : name.size();
  return tagged.size() == name.size() + tag_size && tagged.substr(at, 5) == "U14l_" &&
         tagged.substr(0, at) == name.substr(0, at) && tagged.substr(at + tag_size) == name.substr(at);
}

inline const char *text_of(const char *name) { return name; }
template <class Text> const char *text_of(const Text &name) { return name.data(); }

template <class Id, class Text> Id kernel_id_named(Text name) {
#ifdef __cpp_exceptions
  try {
    return sycl::detail::get_kernel_id_impl(name);
  } catch (const sycl::exception &) {
  }
#endif
  const std::vector<Id> ids = sycl::get_kernel_ids();
  for (const Id &id : ids)
    if (std::string_view(id.get_name()) == text_of(name)) return id;
  for (const Id &id : ids)
    if (is_tagged_form(id.get_name(), text_of(name))) return id;
  return sycl::detail::get_kernel_id_impl(name); // It throws.
}
} // namespace __sycl_tool
#endif
