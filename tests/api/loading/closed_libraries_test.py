"""twinwarp's libraries answer however a program finds NVIDIA's."""

import sys
import unittest
from pathlib import Path

from harness import BUILD, CommandTest

HERE = Path(__file__).resolve().parent
LIBRARIES = BUILD / "lib/twinwarp"
PRINTED = "status 0, values 2 7\nlacking 15 15 10\nleft alone -1 -1\n"
BY_CTYPES = """
import ctypes, _ctypes, sys
for _ in range(2):
    library, version = ctypes.CDLL(sys.argv[1]), ctypes.c_int()
    print(getattr(library, sys.argv[2])(ctypes.byref(version)), version.value // 1000)
    _ctypes.dlclose(library._handle)
"""


class Found(CommandTest):
    def compile(self, *words):
        self.execute("cc", *words, LD_PRELOAD="")

    def library(self, name):
        self.write("versions", f"{name.replace('-', '_')} {{ *; }};")
        options = f"-Wl,-soname,{name},--version-script=versions"
        self.compile("-shared", "-fPIC", "-s", HERE / "closed_library.c", options, "-o", name)
        return self.folder / name

    def caller(self, *options):
        self.compile(
            HERE / "closed_caller.c",
            *options,
            LIBRARIES / "libcudart.so",
            "-Wl,-z,now,--allow-shlib-undefined",
            "-o",
            "caller",
        )
        return "./caller"

    def check(self, *command):
        done = self.twinwarp("run", *command)
        self.assertEqual(done.stdout, PRINTED)
        self.assertEqual(done.stderr.count("does not implement cublasOfTomorrow of cuBLAS"), 1)
        self.assertIn("does not implement cusparseCreate, or the rest of cuSPARSE", done.stderr)

    def test_by_rpath_in_any_version(self):
        for name in "libcublas.so.11", "libcublas.so.13", "libcublas.so.99", "libcublas-3b176a1c.so.12":
            with self.subTest(name):
                self.check(self.caller(self.library(name), "-Wl,--disable-new-dtags,-rpath,$ORIGIN"))

    def test_by_runpath_in_a_child_that_has_its_own_search_path(self):
        caller = self.caller(self.library("libcublas.so.12"), "-Wl,--enable-new-dtags,-rpath,$ORIGIN")
        self.check("sh", "-c", f"LD_LIBRARY_PATH=/nowhere {caller}")

    def test_linked_statically(self):
        self.check(self.caller(HERE / "closed_library.c"))

    def test_by_its_path_and_again_after_unloading(self):
        command = sys.executable, "-c", BY_CTYPES, self.library("libcublas.so.12"), "cublasOfTomorrow"
        self.assertEqual(self.twinwarp("run", *command).stdout, "15 0\n" * 2)

    def test_the_runtime_by_its_path_is_ours_in_the_same_version(self):
        names = "__cudaRegisterFatBinary", "cudaGetDeviceProperties_v2", "cudaRuntimeGetVersion"
        self.write("runtime.c", "".join(f"int {name}(void) {{ return -1; }}" for name in names))
        self.compile("-shared", "-fPIC", "-s", "-falign-functions=16", "runtime.c", "-o", "libcudart.so.12")
        command = sys.executable, "-c", BY_CTYPES, self.folder / "libcudart.so.12", "cudaRuntimeGetVersion"
        self.assertEqual(self.twinwarp("run", *command).stdout, "0 12\n" * 2)

    def test_a_wrapper_of_the_programs_own_is_left_alone(self):
        self.write("wrapper.c", "int cublasCreate_v2(int *answer) { *answer = 7000; return 0; }")
        self.compile("-shared", "-fPIC", "wrapper.c", "-o", "libcublas_wrapper.so")
        command = sys.executable, "-c", BY_CTYPES, "./libcublas_wrapper.so", "cublasCreate_v2"
        self.assertEqual(self.twinwarp("run", *command).stdout, "0 7\n" * 2)


if not (LIBRARIES / "libcublas.so.13").exists():
    print("needs libcublas.so.13")
    sys.exit(77)
unittest.main()
