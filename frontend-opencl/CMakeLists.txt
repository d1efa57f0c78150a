enable_language(CXX)
find_package(OpenCL REQUIRED)
pkg_check_modules(OPENCL_FRONTEND REQUIRED IMPORTED_TARGET jansson zlib)
set(COMPILER_PACKAGES "clang-22 llvm-22-dev libclang-22-dev libclang-cpp22-dev libclc-22")

add_library(tw-opencl-dependencies INTERFACE)
target_include_directories(tw-opencl-dependencies SYSTEM INTERFACE ${OpenCL_INCLUDE_DIRS})
target_compile_definitions(tw-opencl-dependencies INTERFACE CL_TARGET_OPENCL_VERSION=300)
target_link_libraries(tw-opencl-dependencies INTERFACE PkgConfig::OPENCL_FRONTEND)

file(GLOB sources CONFIGURE_DEPENDS api/*.c memory/*.c program/*.c)
add_library(tw-opencl OBJECT ${sources})
target_compile_definitions(tw-opencl PRIVATE COMPILER_PACKAGES="${COMPILER_PACKAGES}")
target_link_libraries(tw-opencl PUBLIC tw-opencl-dependencies)

set(CUDA_CLANG "" CACHE INTERNAL "")
set(CLANG_PACKAGE clang-22 CACHE INTERNAL "")
add_subdirectory(clc)
target_compile_definitions(tw-opencl PRIVATE CLANG_PACKAGE="${CLANG_PACKAGE}")
