// Which code runs, and how the options and CUDA's variables have it compiled. It runs in the folder that holds the
// builds of kernels.cu, and expects an H100.
#include "tests/api/cuda/check.cuh"

#include <cuda.h>
#include <fstream>
#include <sstream>
#include <vector>

#define GIVES(call, result) check_equal(call, CUDA_##result, #call, __FILE__, __LINE__)

struct Options {
    std::vector<CUjit_option> keys;
    std::vector<void *> values;
    Options(std::initializer_list<std::pair<CUjit_option, size_t>> pairs = {}) {
        for (auto [key, value] : pairs) keys.push_back(key), values.push_back((void *)value);
    }
};
#define LISTS(options) (options).keys.size(), (options).keys.data(), (options).values.data()

static std::string contents(const char *path) {
    std::stringstream bytes;
    bytes << std::ifstream(path).rdbuf();
    return bytes.str();
}

static CUresult try_load(const char *path, Options options = {}, CUmodule *module = nullptr) {
    CUmodule unused;
    OK(cudaFree(nullptr));
    return cuModuleLoadDataEx(module ? module : &unused, contents(path).c_str(), LISTS(options));
}

static CUmodule load(const char *path, Options options = {}) {
    CUmodule module = nullptr;
    OK(try_load(path, options, &module));
    return module;
}

static CUmodule link(const char *path, CUjitInputType type, Options of_link, Options of_input, Options of_load = {}) {
    CUlinkState state;
    CUmodule module = nullptr;
    void *image;
    size_t bytes;
    OK(cudaFree(nullptr));
    OK(cuLinkCreate(LISTS(of_link), &state));
    OK(cuLinkAddFile(state, type, path, LISTS(of_input)));
    OK(cuLinkComplete(state, &image, &bytes));
    OK(cuModuleLoadDataEx(&module, image, LISTS(of_load)));
    OK(cuLinkDestroy(state));
    return module;
}

static CUfunction kernel(CUmodule module, const char *name) {
    CUfunction function = nullptr;
    OK(cuModuleGetFunction(&function, module, name));
    return function;
}

static int attribute(CUmodule module, const char *name, CUfunction_attribute which) {
    int value = -1;
    OK(cuFuncGetAttribute(&value, which, kernel(module, name)));
    return value;
}
static int registers(CUmodule module) { return attribute(module, "hungry", CU_FUNC_ATTRIBUTE_NUM_REGS); }
static int most_threads(CUmodule module, const char *name) {
    return attribute(module, name, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
}

template <class T> static T *run(CUmodule module, const char *name, T *values) {
    void *arguments[] = {&values};
    OK(cuLaunchKernel(kernel(module, name), 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
    OK(cuCtxSynchronize());
    return values;
}

static float *report(CUmodule module) {
    float *values = managed_array<float>(2);
    values[0] = 1 + 0x1p-12f, values[1] = -1;
    return run(module, "report", values);
}
static bool fuses(CUmodule module) { return report(module)[0] != 0x1p-11f; }
static int architecture(CUmodule module) { return int(report(module)[1]); }
static unsigned chase_cycles(CUmodule module) { return fetch(run(module, "chase", device_array<unsigned>(3)) + 2); }

CASE(recorded_options_take_effect) {
    HOLDS(fuses(load("plain.fatbin")));
    for (const char *path : {"options.fatbin", "options-ptx.fatbin", "options.cubin"}) {
        CUmodule module = load(path);
        HOLDS(!fuses(module));
        EQUAL(most_threads(module, "report"), 256);
        EQUAL(most_threads(module, "bounded"), 128);
        HOLDS(registers(module) <= 64);
        HOLDS(chase_cycles(module) > 3 * chase_cycles(load("plain.fatbin")));
    }
    HOLDS(!fuses(link("options-ptx.fatbin", CU_JIT_INPUT_FATBINARY, {}, {})));
}

CASE(each_linked_file_keeps_its_options) {
    CUmodule module = load("linked.cubin");
    HOLDS(!fuses(module));
    float *values = managed_array<float>(2);
    values[0] = 1 + 0x1p-12f, values[1] = -1;
    EQUAL(run(module, "other_report", values)[0], 0x1.0008p-11f);
}

CASE(jit_options_take_effect) {
    HOLDS(fuses(load("plain.ptx", {{CU_JIT_OPTIMIZATION_LEVEL, 1}, {CU_JIT_FMA, 0}, {CU_JIT_GENERATE_DEBUG_INFO, 0}})));
    HOLDS(!fuses(load("plain.ptx", {{CU_JIT_OPTIMIZATION_LEVEL, 0}})));
    HOLDS(!fuses(load("plain.ptx", {{CU_JIT_GENERATE_DEBUG_INFO, 1}})));
    HOLDS(registers(load("plain.ptx")) > 64);
    HOLDS(registers(load("plain.ptx", {{CU_JIT_MAX_REGISTERS, 40}, {CU_JIT_MAX_REGISTERS, 64}})) <= 40);
    HOLDS(registers(load("plain.ptx", {{CU_JIT_THREADS_PER_BLOCK, 1024}})) <= 64);
    HOLDS(registers(load("plain.ptx", {{CU_JIT_MAX_THREADS_PER_BLOCK, 256}, {CU_JIT_MIN_CTA_PER_SM, 4}})) <= 64);
    EQUAL(most_threads(load("plain.ptx", {{CU_JIT_MAX_THREADS_PER_BLOCK, 256}}), "report"), 256);
    EQUAL(most_threads(load("plain.ptx", {{CU_JIT_MAX_THREADS_PER_BLOCK, 256}, {CU_JIT_OVERRIDE_DIRECTIVE_VALUES, 1}}),
                       "bounded"),
          256);
    HOLDS(chase_cycles(load("plain.ptx", {{CU_JIT_CACHE_MODE, CU_JIT_CACHE_OPTION_CG}})) >
          3 * chase_cycles(load("plain.ptx")));
    if (!simulated()) return; // given a bound twice, NVIDIA's driver drops both
    EQUAL(most_threads(load("options-ptx.fatbin", {{CU_JIT_MAX_THREADS_PER_BLOCK, 64}}), "report"), 64);
}

CASE(jit_options_reach_only_what_is_compiled) {
    const Options level_zero = {{CU_JIT_OPTIMIZATION_LEVEL, 0}};
    HOLDS(fuses(load("plain.fatbin", level_zero)));
    HOLDS(!fuses(link("plain.ptx", CU_JIT_INPUT_PTX, level_zero, {})));
    HOLDS(!fuses(link("plain.ptx", CU_JIT_INPUT_PTX, {}, level_zero)));
    HOLDS(fuses(link("plain.ptx", CU_JIT_INPUT_PTX, {}, {}, level_zero)));
    Options options = level_zero;
    CUlibrary library;
    CUmodule module;
    OK(cuLibraryLoadFromFile(&library, "plain.ptx", options.keys.data(), options.values.data(), 1, nullptr, nullptr,
                             0));
    OK(cuLibraryGetModule(&module, library));
    HOLDS(!fuses(module));
}

CASE(wrong_options_are_refused) {
    GIVES(try_load("plain.ptx", {{CU_JIT_MAX_REGISTERS, 0}}), ERROR_INVALID_VALUE);
    GIVES(try_load("plain.ptx", {{CU_JIT_CACHE_MODE, 3}}), ERROR_INVALID_VALUE);
    GIVES(try_load("plain.ptx", {{CU_JIT_TARGET, 90}, {CU_JIT_THREADS_PER_BLOCK, 64}}), ERROR_INVALID_VALUE);
    GIVES(try_load("plain.ptx", {{CUjit_option(99), 1}}), ERROR_INVALID_VALUE);
    OK(try_load("plain.ptx", {{CU_JIT_TARGET, CU_TARGET_COMPUTE_90A}}));
    HOLDS(try_load("plain.ptx", {{CU_JIT_TARGET, 80}}) != CUDA_SUCCESS);
    SAID("CU_JIT_TARGET asks for code for sm_80");
    Options fallback = {{CU_JIT_FALLBACK_STRATEGY, CU_PREFER_PTX}};
    CUlinkState state;
    GIVES(cuLinkCreate(LISTS(fallback), &state), ERROR_INVALID_VALUE);
    CUlibrary library;
    CUlibraryOption key = CUlibraryOption(2);
    void *value = (void *)1;
    GIVES(cuLibraryLoadData(&library, contents("plain.ptx").c_str(), nullptr, nullptr, 0, &key, &value, 1),
          ERROR_INVALID_VALUE);
    key = CU_LIBRARY_BINARY_IS_PRESERVED;
    GIVES(cuLibraryLoadFromFile(&library, "plain.ptx", nullptr, nullptr, 0, &key, &value, 1), ERROR_INVALID_VALUE);
}

CASE(results_come_back_in_the_options) {
    OK(cudaFree(nullptr));
    char errors[200] = "old", info[200] = "old";
    Options options = {{CU_JIT_ERROR_LOG_BUFFER, size_t(errors)}, {CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, sizeof errors},
                       {CU_JIT_INFO_LOG_BUFFER, size_t(info)},    {CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, sizeof info},
                       {CU_JIT_THREADS_PER_BLOCK, 100},           {CU_JIT_LOG_VERBOSE, 1}};
    CUlinkState state;
    OK(cuLinkCreate(LISTS(options), &state));
    options.keys.assign(options.keys.size(), CU_JIT_WALL_TIME); // only the values must last
    OK(cuLinkAddFile(state, CU_JIT_INPUT_PTX, "plain.ptx", 0, nullptr, nullptr));
    HOLDS(!*errors && strstr(info, "info"));
    EQUAL(size_t(options.values[4]), 128);
    // The log still has its room, although its size has been written over.
    char wrong[] = "no PTX";
    GIVES(cuLinkAddData(state, CU_JIT_INPUT_PTX, wrong, sizeof wrong, "wrong", 0, nullptr, nullptr),
          ERROR_INVALID_IMAGE);
    HOLDS(*errors);
    EQUAL(size_t(options.values[1]), strlen(errors));
}

CASE(a_library_outlives_its_wrapper) {
    std::string container = contents("options-ptx.fatbin");
    struct {
        unsigned magic, version;
        const void *container, *unused;
    } wrapper = {0x466243b1, 1, container.data(), nullptr};
    CUlibrary library;
    CUmodule module;
    OK(cudaFree(nullptr));
    OK(cuLibraryLoadData(&library, &wrapper, nullptr, nullptr, 0, nullptr, nullptr, 0));
    container.assign(container.size(), '\0');
    explicit_bzero(&wrapper, sizeof wrapper);
    OK(cudaDeviceReset());
    OK(cudaFree(nullptr));
    OK(cuLibraryGetModule(&module, library));
    EQUAL(architecture(module), 900);
}

CASE(the_code_is_that_of_the_cubin) {
    EQUAL(architecture(load("specific-ptx.fatbin")), simulated() ? 901 : 900);
    EQUAL(architecture(load("kept-ptx.fatbin")), 900);
    CUmodule module = load("from-older.fatbin");
    EQUAL(architecture(module), 750);
    EQUAL(attribute(module, "report", CU_FUNC_ATTRIBUTE_PTX_VERSION), 75);
    EQUAL(attribute(module, "report", CU_FUNC_ATTRIBUTE_BINARY_VERSION), 90);
}

CASE(older_ptx_never_stands_in) {
    if (!simulated()) return;
    GIVES(try_load("older-ptx.fatbin"), ERROR_NO_BINARY_FOR_GPU);
    SAID("older code for sm_75. Set CUDA_FORCE_PTX_JIT=1");
    CUmodule module = load("both-sides.fatbin");
    SAID("its PTX for sm_120 is simulated");
    EQUAL(architecture(module), 1200);
    EQUAL(attribute(module, "report", CU_FUNC_ATTRIBUTE_PTX_VERSION), 120);
    EQUAL(registers(module), registers(load("plain.fatbin")));
    CUfunction function;
    GIVES(cuModuleGetFunction(&function, module, "only_on_hopper"), ERROR_NO_BINARY_FOR_GPU);
    SAID("only_on_hopper has code in the cubin");
    EQUAL(*run(module, "_ZN2at6native29vectorized_elementwise_kernelILi8EEEvPi", managed_array<int>(8)), 4);
}

CASE(ptx_for_a_newer_gpu_is_refused) {
    CUmodule module;
    OK(cudaFree(nullptr));
    GIVES(cuModuleLoadData(&module, "// .target sm_75\n.version 8.7\n.target sm_100\n.address_size 64\n"),
          ERROR_INVALID_PTX);
    SAID("PTX for sm_100");
}

CASE(ptx_for_one_gpu_loads_on_no_other) {
    if (!simulated()) return;
    static const char ptx[] = ".version 8.7\n.target sm_90a\n.address_size 64\n";
    CUmodule module;
    OK(cudaSetDevice(0));
    OK(cuModuleLoadData(&module, ptx));
    OK(cudaSetDevice(1));
    GIVES(cuModuleLoadData(&module, ptx), ERROR_INVALID_PTX);
    SAID("only for sm_90a");
    OK(cudaSetDevice(0));
}

CASE(forcing_the_jit_passes_over_cubins) {
    setenv("CUDA_FORCE_JIT", "1", true);
    EQUAL(architecture(load("older-ptx.fatbin")), 750);
    EQUAL(architecture(load("both-sides.fatbin")), 750);
    HOLDS(!fuses(load("plain.fatbin", {{CU_JIT_OPTIMIZATION_LEVEL, 0}})));
    GIVES(try_load("kept-ptx.fatbin"), ERROR_NO_BINARY_FOR_GPU);
    OK(try_load("options.cubin"));
}

CASE(the_variables_with_ptx_in_their_names_win) {
    setenv("CUDA_FORCE_JIT", "1", true), setenv("CUDA_FORCE_PTX_JIT", "0", true);
    setenv("CUDA_DISABLE_JIT", "1", true), setenv("CUDA_DISABLE_PTX_JIT", "0", true);
    OK(try_load("kept-ptx.fatbin"));
    OK(try_load("plain.ptx"));
}

CASE(without_the_jit_only_cubins_load) {
    setenv("CUDA_DISABLE_PTX_JIT", "1", true), setenv("CUDA_CACHE_DISABLE", "1", true);
    OK(try_load("plain.fatbin"));
    GIVES(try_load("plain.ptx"), ERROR_JIT_COMPILATION_DISABLED);
    GIVES(try_load("options-ptx.fatbin"), ERROR_JIT_COMPILATION_DISABLED);
    SAID("CUDA_DISABLE_PTX_JIT");
}

CASE(a_missing_file_is_no_error) {
    CUmodule module;
    OK(cudaFree(nullptr));
    for (const char *path : {"one.ptx", "two.ptx"}) GIVES(cuModuleLoad(&module, path), ERROR_FILE_NOT_FOUND);
    HOLDS(!strstr(captured(STDERR_FILENO), "error") && !strstr(captured(STDERR_FILENO), "two.ptx"));
}

// Gives what cuInit answers, and how many devices there are, with the variable set in a process of its own.
static void check_start(const char *variable, std::string value, CUresult expected, int devices) {
    if (!fork()) {
        int count = 0;
        setenv(variable, value.c_str(), true);
        check_equal(cuInit(0), expected, value.c_str(), __FILE__, __LINE__);
        check_equal(cudaGetDeviceCount(&count), expected, value.c_str(), __FILE__, __LINE__);
        check_equal(expected ? 0 : count, devices, value.c_str(), __FILE__, __LINE__);
        _exit(failures != 0);
    }
    int status;
    wait(&status);
    EQUAL(status, 0);
}

CASE(visible_devices_in_every_form) {
    for (const char *one : {"0", " 0", "0 ", "0x", "+0", "-0", "00", "0,", "0,99,0", "0,-1,1"})
        check_start("CUDA_VISIBLE_DEVICES", one, CUDA_SUCCESS, 1);
    for (const char *none : {"", "-1", ",0", "\"0\"", "all", "GPU-", "MIG-0"})
        check_start("CUDA_VISIBLE_DEVICES", none, CUDA_ERROR_NO_DEVICE, 0);
    check_start("CUDA_VISIBLE_DEVICES", "0,0", CUDA_ERROR_INVALID_DEVICE, 0);
    for (const char *wrong : {"", "pci_bus_id"}) check_start("CUDA_DEVICE_ORDER", wrong, CUDA_ERROR_INVALID_DEVICE, 0);
}

CASE(eager_loading_shows) {
    CUmoduleLoadingMode mode;
    GIVES(cuModuleGetLoadingMode(&mode), ERROR_NOT_INITIALIZED);
    setenv("CUDA_MODULE_LOADING", "eager", true);
    CUfunction functions[5];
    CUfunctionLoadingState state;
    OK(cuModuleEnumerateFunctions(functions, 5, load("plain.fatbin")));
    OK(cuModuleGetLoadingMode(&mode));
    OK(cuFuncIsLoaded(&state, functions[0]));
    HOLDS(mode == CU_MODULE_EAGER_LOADING && state == CU_FUNCTION_LOADING_STATE_LOADED);
}

CASE(loading_is_lazy_otherwise) {
    CUfunction functions[5];
    CUfunctionLoadingState before, after;
    OK(cuModuleEnumerateFunctions(functions, 5, load("plain.fatbin")));
    OK(cuFuncIsLoaded(&before, functions[0]));
    OK(cuFuncLoad(functions[0]));
    OK(cuFuncIsLoaded(&after, functions[0]));
    HOLDS(before == CU_FUNCTION_LOADING_STATE_UNLOADED && after == CU_FUNCTION_LOADING_STATE_LOADED);
}

CASE(mistakes_go_to_the_log_file) {
    int log = memfd_create("log", 0);
    setenv("CUDA_LOG_FILE", ("/proc/self/fd/" + std::to_string(log)).c_str(), true);
    GIVES(try_load("plain.ptx", {{CUjit_option(99), 1}}), ERROR_INVALID_VALUE);
    HOLDS(strstr(captured(log), "option 99"));
}

__global__ void take_a_turn(long long *start, long long turn_ns) {
    long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(*start));
    do {
        __nanosleep(1000);
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    } while (now - *start < turn_ns);
}

// Three streams get two kernels each. Gives the turn in which each starts.
static std::string turns_with(const char *connections) {
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", connections, true);
    long long *starts = device_array<long long>(6), turn_ns = simulated() ? 50000 : 1000000;
    take_a_turn<<<1, 1>>>(starts, 0);
    cudaStream_t streams[3];
    for (cudaStream_t &stream : streams) OK(cudaStreamCreate(&stream));
    for (int i = 0; i < 6; i++) take_a_turn<<<1, 1, 0, streams[i / 2]>>>(starts + i, turn_ns);
    std::string turns;
    for (int i = 0; i < 6; i++) turns += std::to_string((fetch(starts + i) - fetch(starts) + turn_ns / 2) / turn_ns);
    return turns;
}

CASE(one_connection_holds_up_other_streams) { HOLDS(turns_with("1") == "011223"); }
CASE(two_connections_are_shared_in_turn) { HOLDS(turns_with("2") == "010112"); }
CASE(enough_connections_hold_up_nothing) { HOLDS(turns_with("8") == "010101"); }

// A graph that uses its nodes' priorities cannot be updated to others.
static bool uses_node_priorities(const char *variable, unsigned flags) {
    setenv("CUDA_GRAPHS_USE_NODE_PRIORITY", variable, true);
    long long *start = device_array<long long>(1), no_time = 0;
    void *arguments[] = {&start, &no_time};
    cudaKernelNodeParams launch = {(void *)take_a_turn, 1, 1, 0, arguments};
    cudaKernelNodeAttrValue urgent;
    urgent.priority = -1;
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t executable;
    cudaGraphExecUpdateResultInfo outcome;
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
    OK(cudaGraphInstantiateWithFlags(&executable, graph, flags));
    OK(cudaGraphKernelNodeSetAttribute(node, cudaKernelNodeAttributePriority, &urgent));
    return cudaGraphExecUpdate(executable, graph, &outcome) == cudaErrorGraphExecUpdateFailure;
}

CASE(node_priorities_can_be_forced) { HOLDS(uses_node_priorities("1", 0)); }
CASE(node_priorities_can_be_overruled) { HOLDS(!uses_node_priorities("0", cudaGraphInstantiateFlagUseNodePriority)); }

// The cases from here on are for a simulated H100, A100 and H100.

static std::string majors() {
    std::string all;
    int count = 0, major;
    cudaGetDeviceCount(&count);
    for (int i = 0; i < count; i++)
        if (!cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, i)) all += std::to_string(major);
    return all;
}

CASE(devices_keep_their_order) { HOLDS(!simulated() || majors() == "989"); }

CASE(the_fastest_devices_can_come_first) {
    setenv("CUDA_DEVICE_ORDER", "FASTEST_FIRST", true);
    setenv("CUDA_VISIBLE_DEVICES", "2,1", true);
    HOLDS(!simulated() || majors() == "89");
}

CASE(devices_go_by_uuid_too) {
    setenv("CUDA_VISIBLE_DEVICES", "GPU-7477696E-7761-7270-0000-000000000001,1,0,GPU-7477696e,2", true);
    HOLDS(!simulated() || majors() == "89");
}

CASE(variables_for_nvidias_debugger_are_refused) {
    setenv("CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "1", true);
    CUresult result = cuInit(0);
    EQUAL(result, getenv("TWINWARP_GPU") ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS);
    HOLDS(!result || strstr(captured(STDERR_FILENO), "CUDA_ENABLE_COREDUMP_ON_EXCEPTION; unset it"));
}
