import unittest

from harness import BUILD, TWINWARP, CommandTest

PTX = """.version 8.0
.target sm_90
.address_size 64
.visible .entry _Z5firstIiEvv() { ret; }
.visible .entry second() { ret; }
"""


class IrTest(CommandTest):
    def test_ptx_with_and_without_a_filter(self):
        self.write("k.ptx", PTX)
        self.assertRegex(self.twinwarp("ir", "k.ptx").stdout, r"(?s)first.*second")
        chosen = self.twinwarp("ir", "--kernel", "first<int>", "k.ptx").stdout
        self.assertTrue("first" in chosen and "second" not in chosen)
        self.assert_refused(["ir", "k.ptx", "--kernel", "third"], "none of the 2 kernels", status=1)

    def test_a_bad_kernel_is_named_with_its_line_and_the_others_are_printed(self):
        done = self.twinwarp("ir", self.write("k.ptx", PTX.replace("ret;", "frobnicate.u32;", 1)), status=1)
        self.assertRegex(done.stderr, r"(?s)\b4\b.*frobnicate")
        self.assertIn("second", done.stdout)

    def test_opencl_c(self):
        source = "kernel void twice(global int *x) { *x *= 2; }"
        self.assertIn("twice", self.twinwarp("ir", self.write("k.cl", source)).stdout)
        self.assert_refused(["ir", self.write("k.cl", source.replace("2", "y"))], "undeclared identifier 'y'", status=1)

    def test_a_cuda_binary(self):
        self.assertIn("saxpy", self.twinwarp("ir", BUILD / "examples" / "saxpy-cuda").stdout)

    def test_other_files_are_refused(self):
        self.assert_refused(["ir", "absent.ptx"], "No such file", status=1)
        self.assert_refused(["ir", self.write("k.ptx", "")], "is empty", status=1)
        self.assert_refused(["ir", self.write("k.cu", "__global__ void k() {}")], "nvcc -ptx", status=1)
        self.assert_refused(["ir", TWINWARP], str(TWINWARP), status=1)


unittest.main()
