if(NVCC)
  nvcc_output(cases SOURCE cases.cu OPTIONS -O2 ${SM_90A})
  add_custom_target(warp-group-cases ALL DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/cases)
endif()
