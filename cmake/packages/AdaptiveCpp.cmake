_sycl_tool_is_second_choice(_sycl_tool_declines)
if(_sycl_tool_declines)
  set(${CMAKE_FIND_PACKAGE_NAME}_FOUND FALSE)
  set(${CMAKE_FIND_PACKAGE_NAME}_NOT_FOUND_MESSAGE
      "This project can use DPC++, which sycl-tool gives it. To have DPC++ serve this package too, "
      "set CMAKE_REQUIRE_FIND_PACKAGE_${CMAKE_FIND_PACKAGE_NAME}=ON.")
  return()
endif()
_sycl_tool_serve(AdaptiveCpp
  AdaptiveCpp::acpp-rt AdaptiveCpp::acpp-common hipSYCL::hipSYCL-rt OpenSYCL::hipSYCL-rt)
