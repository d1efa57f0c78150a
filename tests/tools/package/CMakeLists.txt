add_python_test(package/installs package_test.py NEEDS llvm SLOW)
