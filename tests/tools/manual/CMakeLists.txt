add_python_test(manual/links links_test.py)
add_python_test(manual/tutorials tutorials_test.py NEEDS llvm)
