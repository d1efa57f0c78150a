"""What `run` does to Python's start, with small imitations of the packages that it adapts."""

import sys
import unittest

from harness import CommandTest


class Python(CommandTest):
    def python(self, program, **variables):
        return self.twinwarp("run", sys.executable, "-B", "-c", program, PYTHONPATH=str(self.folder), **variables)

    def write_jax(self):
        (self.folder / "jax/_src").mkdir(parents=True)
        self.write("jax/__init__.py", "from jax._src.hardware_utils import has_visible_nvidia_gpu")
        self.write("jax/_src/hardware_utils.py", "def has_visible_nvidia_gpu(): return False")

    def test_the_users_own_path_and_sitecustomize_still_count(self):
        self.write("sitecustomize.py", "print('first'); mine = 7")
        self.assertEqual(self.python("import sitecustomize; print(sitecustomize.mine)").stdout, "first\n7\n")

    def test_jax_finds_a_gpu_and_the_users_flags_come_last(self):
        self.write_jax()
        self.write("jax_cuda13_plugin.py", "")
        program = """if True:
            import ctypes, jax, os
            print(jax.has_visible_nvidia_gpu(), ctypes.CDLL("libnvidia-ml.so.1").nvmlInit_v2(), os.environ["XLA_FLAGS"])
        """
        self.assertRegex(self.python(program, XLA_FLAGS="--mine").stdout, r"^True 0 .*line_info.* --mine$")

    def test_jax_without_its_plugin_is_not_silent(self):
        self.write_jax()
        done = self.python("import jax; print(jax.has_visible_nvidia_gpu())")
        self.assertEqual(done.stdout, "False\n")
        self.assertIn("only on the CPU", done.stderr)


unittest.main()
