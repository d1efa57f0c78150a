# Each test builds its own client, and is skipped if that client is not installed.
cmake_path(GET TOOLKIT_CUDART PARENT_PATH with_nvrtc)
add_python_test(ecosystem/driver clients_test.py Driver NEEDS nvcc ENVIRONMENT LD_LIBRARY_PATH=${with_nvrtc})
add_python_test(ecosystem/gpus clients_test.py Gpus NEEDS nvcc)
add_python_test(ecosystem/libraries clients_test.py Libraries NEEDS toolkit nvcc SLOW)
add_python_test(ecosystem/directives clients_test.py Directives SLOW)
add_python_test(ecosystem/mpi clients_test.py Mpi NEEDS nvcc SLOW)
add_python_test(ecosystem/python clients_test.py Python NEEDS nvcc SLOW)
add_python_test(ecosystem/openmm clients_test.py OpenMM NEEDS nvcc SLOW)
