_sycl_tool_serve(AdaptiveCpp
  AdaptiveCpp::acpp-rt AdaptiveCpp::acpp-common hipSYCL::hipSYCL-rt OpenSYCL::hipSYCL-rt)
