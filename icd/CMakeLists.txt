add_library(twinwarp-icd SHARED dispatch.c)
target_link_libraries(twinwarp-icd PRIVATE tw-opencl tw-base twinwarp-core Threads::Threads m)
# Our calls to exported names must not go back to the loader's, and queued work calls us until the process ends.
target_link_options(twinwarp-icd PRIVATE LINKER:-Bsymbolic LINKER:-z,nodelete)
set_target_properties(twinwarp-icd PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${TWINWARP_LIB})
if(TARGET twinwarp-clc)
  add_dependencies(twinwarp-icd twinwarp-clc)
endif()
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/etc/OpenCL/vendors/twinwarp.icd CONTENT "$<TARGET_FILE:twinwarp-icd>\n")

install_binaries(lib/twinwarp twinwarp-icd)
# The entry holds an absolute path, which is known only when installing. In the tarball it holds the bare name.
install(CODE [[
  get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}" ABSOLUTE)
  set(entry "${prefix}/etc/OpenCL/vendors/twinwarp.icd")
  string(REGEX REPLACE ".*/_CPack_Packages/.*" "" folder "${prefix}/lib/twinwarp/")
  file(WRITE "$ENV{DESTDIR}${entry}" "${folder}libtwinwarp-icd.so\n")
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${entry}")
]])
