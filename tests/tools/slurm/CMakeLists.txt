add_python_test(slurm/sweep slurm_test.py SLOW)
