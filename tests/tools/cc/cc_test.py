"""twinwarp cc."""

import csv
import unittest

from harness import BUILD, SOURCE, TWINWARP, CommandTest

KERNEL = """
__global__ void show(float x) { printf("%.3f\\n", FACTOR * sinf(x)); }
extern "C" void launch(float x) { show<<<1, 1>>>(x); }
"""
MAIN = """
#include <cuda_runtime.h>
void launch(float x);
int main(void) { launch(1); return cudaDeviceSynchronize(); }
"""
CROWD = """
__device__ float total;
__global__ void show() {
    float before = atomicAdd(&total, 1.0f / (1 + blockIdx.x + threadIdx.x));
    if (threadIdx.x % 32 == 0) printf("%d %d %a\\n", blockIdx.x, threadIdx.x, before);
}
int main() { show<<<1000, 128>>>(); return cudaDeviceSynchronize(); }
"""
RESTRICT = """
static __device__ int base = 10;
template <class T> __device__ T first_of(const T *given) { return given[threadIdx.x]; }
inline __device__ int exchange(int *__restrict__ cells, int own) {
    cells[own] = own + base;
    __syncthreads();
    int *mine = cells + own, first = own ? mine[-1] : 0;
    __syncthreads();
    cells[own] = 100;
    __syncthreads();
    return first + (own ? mine[-1] : 0);
}
template <class T> static __global__ void show(const T *__restrict__ zeros) {
    __shared__ T tile[4];
    printf("%d ", exchange(tile, threadIdx.x) + first_of(zeros));
}
int main() {
    int *zeros;
    cudaMalloc(&zeros, 16);
    cudaMemset(zeros, 0, 16);
    show<<<1, 4>>>(zeros);
    return cudaDeviceSynchronize();
}
"""
ARITHMETIC = """
__global__ void show(float x, float tiny, float angle) {
    printf("%a %a %d ", x * x - 1, tiny / 2, sinf(angle) == __sinf(angle));
#ifdef __CUDA_ARCH__
    printf("%d ", __CUDA_ARCH__);
#endif
}
int main() {
    show<<<1, 1>>>(1 + 0x1p-12f, 0x1p-126f, 1e5f);
    cudaDeviceSynchronize();
    cudaFuncAttributes attributes;
    cudaFuncGetAttributes(&attributes, show);
    printf("%d", attributes.maxThreadsPerBlock);
}
"""


class Command(CommandTest):
    def test_a_barrier_orders_accesses_through_a_restrict_pointer(self):
        self.write("a.cu", RESTRICT)
        self.twinwarp("cc", "a.cu", "-o", "app")
        self.assertEqual(self.twinwarp("run", "./app").stdout, "0 110 111 112 ")
        self.assertIn("ld.global.nc", self.twinwarp("ir", "app").stdout)

    def test_no_input_is_overwritten_and_a_failure_leaves_the_earlier_output(self):
        (self.folder / "other").mkdir()
        texts = {
            "a.c": "int main(void) { return 0; }",
            "other/a.c": "int lost(void); int main(void) { return lost(); }",
        }
        texts |= {"a.h": "", "bad.c": "?", "a.o": "object", "app": "program"}
        for name, text in texts.items():
            self.write(name, text)
        (self.folder / "link").symlink_to("a.c")
        for line in "a.c -o ./a.c", "a.c -oa.c", "-c a.c -o link", "a.o -o a.o", "a.c -o a.h", "-c a.c other/a.c":
            self.assert_refused(["cc", *line.split()], "would overwrite")
        self.assert_refused(["cc", "-c", "a.c", "-MD", "-MF", "a.c"], "would overwrite")
        self.twinwarp("cc", "other/a.c", "-o", "app", status=1)
        self.twinwarp("cc", "-c", "bad.c", "-o", "a.o", status=1)
        self.assertEqual({name: (self.folder / name).read_text() for name in texts}, texts)
        self.twinwarp("cc", "a.c", "-oapp")
        self.execute("./app")
        self.assertEqual(list(self.folder.glob(".*")), [])

    def test_a_makefiles_steps_with_nvccs_options(self):
        self.write("my kernel.cu", KERNEL)
        options = "-arch=sm_70", "-gencode", "arch=compute_70,code=sm_70", "-std=c++17", "-Xcompiler", "-Wall,-fPIC"
        self.twinwarp("cc", *options, "-D", "FACTOR=2", "-c", "my kernel.cu")
        self.twinwarp("cc", *options, self.write("main.c", MAIN), "my kernel.o", "-lcudart", "-lm")
        self.assertEqual(self.twinwarp("run", "./a.out").stdout, "1.683\n")
        self.assertEqual(self.execute("./a.out").stdout, "1.683\n")

    def test_options_for_the_kernels_take_effect(self):
        source = self.write("a.code", ARITHMETIC)
        for options, printed in {
            "-Xcompiler -ffast-math": "0x1.0008p-11 0x1p-127 0 900 1024",
            "-fmad=false -arch=sm_75 -Xptxas=-v,--maxntid=64": "0x1p-11 0x1p-127 0 750 64",
            "--use_fast_math -gencode arch=compute_80,code=sm_80 -arch=sm_120": "0x1.0008p-11 0x0p+0 1 800 1024",
        }.items():
            self.twinwarp("cc", source, "-x", "cu", *options.split())
            self.assertEqual(self.twinwarp("run", "./a.out").stdout, printed)

    def test_division_and_roots_are_as_exact_as_asked(self):
        source = "__global__ void k(float *p) { *p = sqrtf(p[1]) + p[2] / p[3]; } int main() {}"
        self.twinwarp("cc", self.write("a.cu", source), "-c", "-prec-div=false", "--prec-sqrt", "false", "-ftz=true")
        ptx = (self.folder / "a.o").read_bytes()
        self.assertIn(b"div.full.ftz.f32", ptx)
        self.assertIn(b"sqrt.approx.ftz.f32", ptx)

    def test_options_that_clang_would_mistake_are_refused(self):
        for option in "-dlto", "-odir", "-Xnvlink", "-dryrun", "-ewp", "-dopt=on", "--default-stream=per-thread":
            self.assert_refused(["cc", option, "a.cu"], option.split("=")[0], "needs nvcc")
        self.assert_refused(["cc", "-arch=sm_120", "a.cu"], "sm_120", "-arch=sm_90")
        self.assert_refused(["cc", "-ftz=yes", "a.cu"], "true or false")

    def test_a_crowd_prints_the_same_on_any_number_of_threads(self):
        self.twinwarp("cc", self.write("a.cu", CROWD))
        for mode in "timing", "functional":
            alone, *others = (self.twinwarp("run", "--mode", mode, "--threads", n, "./a.out").stdout for n in "1238")
            self.assertEqual(len(set(alone.splitlines())), 4000)
            self.assertEqual([printed == alone for printed in others], [True] * 3)

    def test_findings_have_source_lines(self):
        for flag in "-O2", "-G":
            self.twinwarp("cc", flag, SOURCE / "examples" / "buggy_sum.cu", "-o", "sum")
            self.assertIn("buggy_sum.cu:16", self.twinwarp("run", "--check", "race", "./sum", status=1).stderr)

    def test_what_the_headers_do_counts_on_the_users_lines(self):
        source = "__global__ void k(float *p) { atomicAdd(p, max(sinf(threadIdx.x), 0.5f)); }\n"
        source += "int main() { float *p; cudaMalloc(&p, 4); k<<<1, 32>>>(p); }"
        self.twinwarp("cc", self.write("a.cu", source))
        self.twinwarp("run", "--profile", "--stats", "s.jsonl", "./a.out")
        self.assertEqual(list(self.records(kind="launch")[0]["profile"]["lines"]), ["0:1"])

    def test_the_example_study_shows_what_an_instruction_cache_is_worth(self):
        study = self.write("study.ini", (SOURCE / "examples" / "schedulers_and_icaches.ini").read_text())
        self.twinwarp("cc", SOURCE / "examples" / "long_kernel.cu", "-o", "long_kernel")
        self.twinwarp("sweep", study)
        rows = list(csv.DictReader((self.folder / "study.results" / "results.csv").read_text().splitlines()))
        cycles = {(row["sm.scheduler"], row["icache.bytes"]): int(row["gpc__cycles_elapsed.max"]) for row in rows}
        self.assertEqual(len(cycles), 9)
        self.assertGreater(cycles["greedy-oldest", "4096"], 1.05 * cycles["greedy-oldest", "16384"])

    def test_texture_references_and_objects(self):
        for level in "-O2", "-G":
            self.twinwarp("cc", level, SOURCE / "tests/tools/cc/textures.cu")
            self.assertEqual(self.twinwarp("run", "./a.out").stdout, "1 0\n132 0\n1.00\n0.50\n-5 5 7\n")

    def test_nvidias_own_headers_say_how_to_get_nvcc(self):
        for header in "cuda_fp16.h", "mma.h", "cooperative_groups.h":
            said = self.twinwarp("cc", self.write("a.cu", f"#include <{header}>\nhalf x;\n"), status=1).stderr
            self.assertIn("./dev nvcc", said)
            self.assertNotIn("unknown type", said)

    def test_mistakes_are_named(self):
        self.assert_refused(["cc", self.write("a.cu", KERNEL)], "a.cu:2", "FACTOR", status=1)
        self.assert_refused(["cc", self.write("b.cu", "__managed__ int x;")], "cudaMallocManaged", status=1)
        self.assert_refused(["cc", "absent.cu"], "absent.cu", status=1)
        self.assert_refused(["cc", "-rdc=true", "a.cu"], "needs nvcc")
        self.assert_refused(["cc", "a.cu", "-o"], "-o needs a value")


class Library(CommandTest):
    def test_each_function_gives_what_nvccs_does(self):
        self.twinwarp("cc", SOURCE / "tests/tools/cc" / "library.cu", "-o", "own")
        own, theirs = (
            self.twinwarp("run", program).stdout for program in ("./own", BUILD / "tests/tools/cc/library-nvcc")
        )
        self.assertGreater(len(theirs.splitlines()), 250)
        self.assertEqual(own.splitlines(), theirs.splitlines())


class Workloads(CommandTest):
    def test_they_print_what_the_h100_printed(self):
        sources = sorted((SOURCE / "tests/hardware/workloads").glob("*.cu"))
        self.assertEqual(len(sources), 12)
        for source in sources:
            with self.subTest(source.stem):
                self.twinwarp("cc", "-O2", source, "-o", "program")
                self.execute(
                    source.with_name("check.sh"), source.stem, TWINWARP, "run", "--mode=functional", "./program"
                )


unittest.main()
