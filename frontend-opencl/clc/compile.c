// From OpenCL C to LLVM IR, with clang set to take what NVIDIA's compiler, an older clang, takes.
#include "frontend-opencl/clc/clang.h"
#include "frontend-opencl/clc/clc.h"
#include "frontend-opencl/program/protocol.h"

#include <stdio.h>

typedef ARRAY(const char *) argument_list;

#define ADD(list, ...) add_arguments(list, (const char *const[]){__VA_ARGS__, NULL})
#define NEWEST_STANDARD "-cl-std=CL3.0"
#define ENABLE(name) ",+" #name
#define AS_ATOM(name) "-Datomic_" #name "=atom_" #name

// NVIDIA's language is 3.0 unless told otherwise, and has more than its device reports. clang cannot offer that and
// leave the features' macros undefined, so a program gets it only if it needs it. The specification's default is last.
enum dialect { AS_REPORTED, BEYOND_REPORTED, OLDER_DEFAULT };

static void add_arguments(argument_list *list, const char *const *arguments) {
    for (; *arguments; arguments++) array_push(list, *arguments);
}

static void add_language(argument_list *list, const struct options *options, enum dialect dialect) {
    ADD(list, "-x", "cl",
        options->standard
            ?: dialect == OLDER_DEFAULT ? "-cl-std=CL1.2"
                                        : NEWEST_STANDARD,
        ("-cl-ext=-all" KERNEL_EXTENSIONS(ENABLE) KERNEL_FEATURES(ENABLE)), "-fgnu-keywords", "-cl-kernel-arg-info",
        "-fdeclare-opencl-builtins", "-nostdsysteminc", "-nobuiltininc", "-internal-isystem", resource_path(""),
        "-include", "twinwarp-prelude.h", "-I.");
    if (dialect != BEYOND_REPORTED) return;
    ADD(list, "-cl-ext=+__opencl_c_generic_address_space,+__opencl_c_program_scope_global_variables",
        "-Dsampler_t=const sampler_t", "-Wno-duplicate-decl-specifier");
    // These take 64 bits too.
    ADD(list, AS_ATOM(add), AS_ATOM(sub), AS_ATOM(inc), AS_ATOM(dec), AS_ATOM(min), AS_ATOM(max), AS_ATOM(and),
        AS_ATOM(or), AS_ATOM(xor), AS_ATOM(cmpxchg));
}

static void add_macros(argument_list *list) {
    ADD(list, "-U__CUDA_ARCH__", "-U__ELF__", "-D__OPENCL_VERSION__=__OPENCL_C_VERSION__", "-D__IMAGE_SUPPORT__",
        "-D__ROUNDING_MODE__=rte", "-D__GNUC_STDC_INLINE__", "-Dcl_khr_icd", "-Dcl_nv_pragma_unroll");
    ADD(list, "-D__NV_CL_C_VERSION=__OPENCL_C_VERSION__", "-D__NV_CL_C_VERSION_1_0=100", "-D__NV_CL_C_VERSION_1_1=110",
        "-D__NV_CL_C_VERSION_1_2=120", "-D__NV_CL_C_VERSION_2_0=200", "-D__NV_CL_C_VERSION_3_0=300",
        "-D__NV_64_BIT_POINTERS", "-D__NV_HAVE_VEC3");
}

static void add_warnings(argument_list *list, unsigned flags) {
    if (flags & OPTION_WARNINGS_FAIL && !(flags & OPTION_NO_WARNINGS)) {
        // NVIDIA's compiler says nothing of these,
        ADD(list, "-Wno-format", "-Wno-implicit-const-int-float-conversion", "-Wno-pointer-to-int-cast",
            "-Wno-deprecated-non-prototype");
    } else {
        // and only warns of these.
        ADD(list, "-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion", "-Wno-error=implicit-int");
    }
}

// clang never hears that values are finite: it would make an infinity that a program does pass undefined.
static void add_code_rules(argument_list *list, unsigned flags) {
    ADD(list, "-cl-fp32-correctly-rounded-divide-sqrt");
    if (flags & OPTION_APPROXIMATE && !(flags & OPTION_EXACT_DIVISION)) ADD(list, "-cl-unsafe-math-optimizations");
    if (flags & OPTION_NO_NANS) ADD(list, "-U__FINITE_MATH_ONLY__", "-D__FINITE_MATH_ONLY__=1");
    if (!(flags & OPTION_STRICT_ALIASING)) ADD(list, "-relaxed-aliasing");
    // NVIDIA's optimizer fuses across statements too.
    ADD(list, flags & OPTION_UNOPTIMIZED ? "-ffp-contract=on" : "-ffp-contract=fast-honor-pragmas");
}

static struct translation compile_as(enum dialect dialect, const struct source *source, const struct options *options) {
    argument_list list = {0};
    ADD(&list, "-triple", TARGET_TRIPLE, "-target-cpu", TARGET_CPU, "-target-feature", TARGET_FEATURES, "-O3",
        "-disable-llvm-passes", "-disable-free", "-discard-value-names", "-ferror-limit", "20", source->name);
    // Files keep the names that they were given.
    ADD(&list, "-debug-info-kind=line-directives-only", "-dwarf-version=2", "-fdebug-compilation-dir=<none>",
        "-fdebug-prefix-map=<none>=");
    if (source->name_in_code) ADD(&list, must_format("-fdebug-prefix-map=%s=%s", source->name, source->name_in_code));
    add_language(&list, options, dialect);
    add_macros(&list);
    add_warnings(&list, options->flags);
    add_code_rules(&list, options->flags);
    array_each (option, &options->for_clang) array_push(&list, *option);
    struct translation result = run_clang(list.items, list.count, source);
    array_free(&list);
    return result;
}

// A program that asks by #error what the compiler offers gets the first answer.
static bool needs_other_dialect(struct translation tried) {
    return tried.breaks_language && !tried.has_error_directive;
}

LLVMModuleRef compile(const struct source *source, const struct options *options) {
    struct translation result = compile_as(AS_REPORTED, source, options);
    if (needs_other_dialect(result) && (!options->standard || !strcasecmp(options->standard, NEWEST_STANDARD)))
        result = compile_as(BEYOND_REPORTED, source, options);
    if (needs_other_dialect(result) && !options->standard) {
        struct translation older = compile_as(OLDER_DEFAULT, source, options);
        if (older.module) {
            fprintf(stderr, "note: built as OpenCL C 1.2, since the program is not valid as 3.0\n");
            result = older;
        }
    }
    fputs(result.log, stderr);
    return result.module;
}
