// Building, linking, binaries and the disk cache. The tests run in a scratch folder, which also holds the cache.
#include "tests/api/opencl/builds.h"

#include <ftw.h>
#include <glob.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    fputs(text, file);
    fclose(file);
}

TEST(errors_are_in_the_log) {
    assert_contains(failed_log("\n" STORES("nothing"), "", CL_BUILD_PROGRAM_FAILURE),
                    ":2:40: error: use of undeclared identifier 'nothing'");
    assert_contains(failed_log("int f(void);" STORES("f()"), "", CL_BUILD_PROGRAM_FAILURE), "'f' is used but never");
    assert_contains(failed_log(STORES("1"), "-cl-fastest", CL_INVALID_BUILD_OPTIONS), "-cl-fastest");
    assert_contains(failed_log(STORES("1"), "-D", CL_INVALID_BUILD_OPTIONS), "needs a value");
    assert_contains(failed_log("#warning odd\n" STORES("1"), "-Werror", CL_BUILD_PROGRAM_FAILURE), "odd");
}

TEST(a_compiler_that_crashes_or_hangs_fails_the_build) {
    assert_contains(failed_log("#pragma clang __debug crash\n", "", CL_BUILD_PROGRAM_FAILURE), "the compiler crashed");
    mkfifo("silent.h", 0600);
    setenv("TWINWARP_OPENCL_BUILD_SECONDS", "1", true);
    const char *log = failed_log("#include \"silent.h\"\n", "", CL_BUILD_PROGRAM_FAILURE);
    unsetenv("TWINWARP_OPENCL_BUILD_SECONDS");
    assert_contains(log, "stopped after 1 s");
}

TEST(options_are_split_as_people_write_them) {
    mkdir("my headers", 0700);
    write_file("my headers/ten.h", "\xef\xbb\xbf#define TEN 10 // caf\xe9\r\n");
    assert_int_equal(built_result("#include <ten.h>\n" STORES("TEN + (A) + B + (C)"),
                                  " -I \"my headers\"\t-D A=\"1 + 2\" -DB=\"'a'\"\n'-DC=2 * 50' -cl-mad-enable"),
                     10 + 3 + 'a' + 100);
    mkdir("o'neil", 0700);
    write_file("o'neil/ten.h", "#define TEN 10");
    static const char *const spellings[] = {
        "-I o'neil -DA=3",
        "-Io'neil -DA=3 -I /home/o'hara",
        "-I \"o'neil\" -DA='3'",
        "-I 'o'\"'\"'neil' -D'A=1 + 2'",
        "-I o\\'neil -DA=1\\ +\\ 2",
        "-I'my headers'\r\n-D\tA=3\n",
        "-Imy\\ headers -I C:\\kernels\\ -DA=3",
        "-I \"C:\\my kernels\\\" -DA=3 -I 'my headers'",
        "-I -DA=3 -I \"\" -I o'neil",
        "-DA=sizeof\\\"ab\\\" -I o'neil",
        "-DA=\"sizeof \\\"ab\\\"\" -I o'neil",
        "-DA=1 -UA -DA=3 -cl-nv-arch sm_90 -I o'neil",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_int_equal(built_result("#include <ten.h>\n" STORES("TEN + A"), spellings[i]), 13);
    assert_contains(failed_log(STORES("1"), "-I \"my headers -DA=3", CL_INVALID_BUILD_OPTIONS), "never closed");
}

static cl_program compiled(const char *source, const char *header) {
    cl_program program = program_of(source), included = program_of(header);
    OK(clCompileProgram(program, 0, NULL, "", 1, &included, (const char *[]){"sub/header.h"}, NULL, NULL));
    return program;
}

static unsigned char binary[1 << 16];

TEST(objects_and_libraries_link) {
    cl_program caller = compiled("#include \"sub/header.h\"\n" STORES("twice(21)"), "int twice(int);");
    cl_program callee = compiled("int twice(int x) { return 2 * x; }", "");
    cl_program library = MADE(linked("-create-library", 1, &callee));
    library = MADE(from_binary(binary, get_binary(library, binary)));
    assert_int_equal(INFO(cl_uint, clGetProgramBuildInfo, library, device, CL_PROGRAM_BINARY_TYPE),
                     CL_PROGRAM_BINARY_TYPE_LIBRARY);
    assert_int_equal(program_result(MADE(linked(NULL, 2, (cl_program[]){caller, library}))), 42);

    cl_program incomplete = linked(NULL, 1, &caller);
    assert_int_equal(error, CL_LINK_PROGRAM_FAILURE);
    assert_contains(log_of(incomplete), "twice");
    assert_contains(log_of(linked(NULL, 3, (cl_program[]){caller, callee, library})), "multiply defined");
    begin_capture(stderr);
    cl_program refused = linked("-static", 1, &callee);
    assert_contains(end_capture(), "'-static'");
    REFUSED(refused, CL_INVALID_LINKER_OPTIONS);
    REFUSED(linked(NULL, 1, (cl_program[]){program_of("")}), CL_INVALID_OPERATION);
}

TEST(a_binary_runs_and_any_damage_to_it_is_noticed) {
    cl_kernel kernel = kernel_of(STORES("5"), "");
    cl_program original = INFO(cl_program, clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
    assert_int_equal(clBuildProgram(original, 0, NULL, NULL, NULL, NULL), CL_INVALID_OPERATION);
    size_t size = get_binary(original, binary);
    cl_program copy = MADE(from_binary(binary, size));
    OK(clBuildProgram(copy, 0, NULL, NULL, NULL, NULL));
    assert_int_equal(program_result(copy), 5);
    for (size_t i = 0; i < size; i++) {
        if (i) REFUSED(from_binary(binary, i), CL_INVALID_BINARY);
        binary[i] ^= 1 << i % 8;
        REFUSED(from_binary(binary, size), CL_INVALID_BINARY);
        binary[i] ^= 1 << i % 8;
    }
}

// A child's page faults are added to its parent's account when it is collected.
static bool compiler_ran(const char *source, const char *options, int expected) {
    struct rusage before, after;
    getrusage(RUSAGE_CHILDREN, &before);
    assert_int_equal(built_result(source, options), expected);
    getrusage(RUSAGE_CHILDREN, &after);
    return after.ru_minflt > before.ru_minflt;
}

#define CACHE_ENTRIES "twinwarp/opencl/*/*"

TEST(the_cache_sees_all_that_changes_a_result) {
    const char *source = "#include <value.h>\n" STORES("VALUE + EXTRA"), *options = "-Ifirst -Isecond -DEXTRA=0";
    mkdir("first", 0700);
    mkdir("second", 0700);
    write_file("second/value.h", "#define VALUE 1");
    assert_true(compiler_ran(source, options, 1));
    assert_false(compiler_ran(source, options, 1));
    assert_true(compiler_ran(source, "-Ifirst -Isecond -DEXTRA=10", 11));
    write_file("second/value.h", "#define VALUE 2");
    assert_true(compiler_ran(source, options, 2));
    write_file("first/value.h", "#define VALUE 3");
    assert_true(compiler_ran(source, options, 3));

    glob_t entries;
    OK(glob(CACHE_ENTRIES, 0, NULL, &entries));
    for (size_t i = 0; i < entries.gl_pathc; i++) OK(truncate(entries.gl_pathv[i], 100));
    globfree(&entries);
    assert_true(compiler_ran(source, options, 3));
    assert_false(compiler_ran(source, options, 3));
    for (int i = 0; i < 2; i++) assert_true(compiler_ran(STORES("sizeof __TIME__"), "", 9));
}

static bool build_padded(int number, size_t padding) {
    char *source;
    if (asprintf(&source, STORES("%d") "%*s", number, (int)padding, "") < 0) return false;
    cl_program program = clCreateProgramWithSource(context, 1, (const char **)&source, NULL, NULL);
    free(source);
    return clBuildProgram(program, 0, NULL, NULL, NULL, NULL) == CL_SUCCESS;
}

TEST(the_cache_stays_within_its_bound_under_parallel_runs) {
    enum { RUNS = 2, BUILDS = 24, PADDING = 25000 }; // an entry holds the source twice
    setenv("TWINWARP_OPENCL_CACHE_MB", "1", true);
    for (int run = 0; run < RUNS; run++) {
        if (fork()) continue;
        bool built = true;
        for (int i = 0; i < BUILDS; i++) built &= build_padded(i, PADDING);
        _exit(!built);
    }
    for (int status; wait(&status) > 0;) assert_int_equal(status, 0);
    unsetenv("TWINWARP_OPENCL_CACHE_MB");

    glob_t entries;
    size_t large = 0, bytes = 0;
    OK(glob(CACHE_ENTRIES, 0, NULL, &entries));
    for (size_t i = 0; i < entries.gl_pathc; i++) {
        struct stat status;
        if (stat(entries.gl_pathv[i], &status) || status.st_size < PADDING) continue;
        large++;
        bytes += status.st_size;
    }
    globfree(&entries);
    assert_in_range(large, 1, BUILDS - 1);
    assert_in_range(bytes, 1, 1 << 20);
}

static int remove_file(const char *path, const struct stat *status __attribute__((unused)),
                       int type __attribute__((unused)), struct FTW *where __attribute__((unused))) {
    return remove(path);
}

int main(void) {
    char scratch[] = P_tmpdir "/twinwarp-test-XXXXXX";
    if (!mkdtemp(scratch) || chdir(scratch)) return 1;
    setenv("XDG_CACHE_HOME", scratch, true);
    int failed =
        RUN_TESTS(CASE(errors_are_in_the_log), CASE(a_compiler_that_crashes_or_hangs_fails_the_build),
                  CASE(options_are_split_as_people_write_them), CASE(objects_and_libraries_link),
                  CASE(a_binary_runs_and_any_damage_to_it_is_noticed), CASE(the_cache_sees_all_that_changes_a_result),
                  CASE(the_cache_stays_within_its_bound_under_parallel_runs));
    nftw(scratch, remove_file, 8, FTW_DEPTH | FTW_PHYS);
    return failed;
}
