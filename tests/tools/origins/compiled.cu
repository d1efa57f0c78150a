// Runs a kernel that NVRTC compiles, from two programs of one name: compiled WAY. With -DBY_DLSYM it is not linked to
// NVIDIA's libraries, and asks the files in the working folder for their functions.
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <dlfcn.h>
#include <fstream>
#include <nvJitLink.h>
#include <nvrtc.h>
#include <sstream>
#include <string>

#define CHECK(call)                                                                                                    \
    if (call) fprintf(stderr, "%s failed\n", #call), exit(1)
#ifdef BY_DLSYM
#define FROM(file, name) ((decltype(&name))dlsym(dlopen(file, RTLD_NOW), #name))
#else
#define FROM(file, name) name
#endif
#define RTC(name) FROM("./libnvrtc-renamed.so", nvrtc##name)
#define LINK(name) FROM("./libnvJitLink-renamed.so", nvJitLink##name)

static const char *const header = "\n__device__ inline int given(int x) { return x * x; } // in the given header\n";
static const char *const helper = "\n__device__ __noinline__ int helper(int x) { return x / 7; } // in the helper\n";
static const char *const kernel = "#include \"parts/given.h\"\n__device__ int helper(int);\n"
                                  "extern \"C\" __global__ void k(int *p) {\n"
                                  "*p = helper(given(*p)); // in the kernel\n"
                                  "printf(\"%s:%d\\n\", __FILE__, __LINE__); }\n";

static std::string compile(const std::string &source, const std::string &form) {
    const char *name = "parts/given.h";
    const char *options[] = {form == "ptx" ? "-arch=compute_90" : "-arch=sm_90", "-rdc=true", "-dlto"};
    nvrtcProgram program;
    CHECK(RTC(CreateProgram)(&program, source.c_str(), nullptr, 1, &header, &name));
    bool failed = RTC(CompileProgram)(program, form == "lto" ? 3 : 2, options);
    auto get_size = failed          ? RTC(GetProgramLogSize)
                    : form == "ptx" ? RTC(GetPTXSize)
                    : form == "lto" ? RTC(GetLTOIRSize)
                                    : RTC(GetCUBINSize);
    auto get = failed          ? RTC(GetProgramLog)
               : form == "ptx" ? RTC(GetPTX)
               : form == "lto" ? RTC(GetLTOIR)
                               : RTC(GetCUBIN);
    size_t size;
    CHECK(get_size(program, &size));
    std::string code(size, '?');
    CHECK(get(program, &code[0]));
    RTC(DestroyProgram)(&program);
    return code;
}

static std::string link_by_driver(std::string first, std::string second) {
    CUlinkState state;
    CHECK(cuLinkCreate(0, nullptr, nullptr, &state));
    for (std::string *ptx : {&first, &second})
        CHECK(cuLinkAddData(state, CU_JIT_INPUT_PTX, &(*ptx)[0], ptx->size(), "", 0, nullptr, nullptr));
    void *image;
    size_t size;
    CHECK(cuLinkComplete(state, &image, &size));
    return std::string((char *)image, size);
}

static std::string link_by_library(const std::string &form) {
    const char *options[] = {"-arch=sm_90", "-lto"};
    nvJitLinkHandle linker;
    CHECK(LINK(Create)(&linker, form == "lto" ? 2 : 1, options));
    for (const char *source : {kernel, helper}) {
        std::string code = compile(source, form);
        CHECK(LINK(AddData)(linker, form == "lto" ? NVJITLINK_INPUT_LTOIR : NVJITLINK_INPUT_PTX, code.data(),
                            code.size(), "unit"));
    }
    size_t size;
    CHECK(LINK(Complete)(linker) || LINK(GetLinkedCubinSize)(linker, &size));
    std::string image(size, 0);
    CHECK(LINK(GetLinkedCubin)(linker, &image[0]));
    return image;
}

static std::string without_line_info(const std::string &ptx) {
    std::istringstream lines(ptx.substr(0, ptx.find("\t.file")));
    std::string kept, line;
    while (getline(lines, line)) kept += line.find("\t.loc\t") ? line + "\n" : "";
    return kept + '\0';
}

static std::string make_image(const std::string &way) {
    if (way == "load") return (std::ostringstream() << std::ifstream("image").rdbuf()).str();
    if (way == "ptx" || way == "cubin") return compile(std::string(kernel) + helper, way);
    if (way == "cuLink") return link_by_driver(compile(kernel, "ptx"), compile(helper, "ptx"));
    if (way == "bare")
        return link_by_driver(without_line_info(compile(kernel, "ptx")), without_line_info(compile(helper, "ptx")));
    return link_by_library(way == "lto" ? "lto" : "ptx");
}

int main(int, char **words) {
    if (words[1] == std::string("log")) {
        std::string log = compile("\nint wrong = __FILE__;", "ptx");
        return fwrite(log.data(), 1, log.size(), stdout) != log.size();
    }
    CUcontext context;
    CUmodule module;
    CUfunction function;
    CUdeviceptr buffer;
    void *arguments[] = {&buffer};
    CHECK(cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) || cuMemAlloc(&buffer, 4));
    std::string image = make_image(words[1]);
    std::ofstream("image") << image;
    CHECK(cuModuleLoadData(&module, image.data()) || cuModuleGetFunction(&function, module, "k"));
    return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr) || cuCtxSynchronize();
}
