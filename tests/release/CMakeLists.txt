add_python_test(release/files files_test.py NEEDS llvm)
