// Modules, libraries and linking.

static void check_loaded(CUmodule module) {
    CUdeviceptr to = zeros(4), offset;
    size_t bytes = 0;
    OK(cuModuleGetGlobal(&offset, &bytes, module, "offset"));
    EQUAL(bytes, 4);
    EQUAL(element(offset), 100);
    OK(cuMemsetD32(offset, 101, 1));
    OK(launch_add(function_in(module, "add"), to));
    EQUAL(element(to, 3), ADDED + 1 + 3);
    OK(cuModuleUnload(module));
}

CASE(module_loads_from_every_form) {
    new_context();
    for (const char *path : {"loaded.ptx", "loaded.fatbin", "loaded-with-lines.cubin"}) {
        CUmodule module;
        OK(cuModuleLoad(&module, path));
        check_loaded(module);
        OK(cuModuleLoadData(&module, contents(path).c_str()));
        check_loaded(module);
    }
}

CASE(module_without_ptx_gets_advice) {
    if (!simulated()) return;
    new_context();
    CUmodule module;
    GIVES(cuModuleLoad(&module, "loaded.cubin"), ERROR_NO_BINARY_FOR_GPU);
    SAID("loaded.cubin: it is a cubin with no PTX");
    SAID("-lineinfo");
}

CASE(module_mistakes) {
    new_context();
    CUmodule module;
    CUfunction function;
    GIVES(cuModuleLoad(&module, "nothing.ptx"), ERROR_FILE_NOT_FOUND);
    SAID("nothing.ptx");
    GIVES(cuModuleLoadData(&module, "no code at all"), ERROR_INVALID_IMAGE);
    char log[400] = "";
    CUjit_option keys[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)sizeof log};
    const char *wrong = ".version 8.0\n.target sm_90\n.address_size 64\n.entry k() { frobnicate; }";
    GIVES(cuModuleLoadDataEx(&module, wrong, 2, keys, values), ERROR_INVALID_PTX);
    HOLDS(strstr(log, "frobnicate") && strstr(log, "line 4"));
    OK(cuModuleLoad(&module, "loaded.ptx"));
    GIVES(cuModuleGetFunction(&function, module, "mangled"), ERROR_NOT_FOUND);
    SAID("_Z7mangledv");
    GIVES(cuModuleGetGlobal(nullptr, (size_t *)log, module, "nothing"), ERROR_NOT_FOUND);
}

CASE(module_that_is_cut_short_is_refused) {
    if (!simulated()) return;
    new_context();
    for (const char *path : {"loaded.fatbin", "loaded-with-lines.cubin"}) {
        std::string whole = contents(path);
        for (size_t bytes : {size_t(0), size_t(3), size_t(20), size_t(100), whole.size() / 2}) {
            int file = memfd_create("part", 0);
            EQUAL(write(file, whole.data(), bytes), bytes);
            CUmodule module;
            GIVES(cuModuleLoad(&module, ("/proc/self/fd/" + std::to_string(file)).c_str()), ERROR_INVALID_IMAGE);
        }
    }
}

CASE(module_library_serves_every_context) {
    OK(cuInit(0));
    CUlibrary library;
    CUkernel kernel;
    OK(cuLibraryLoadFromFile(&library, "loaded.fatbin", nullptr, nullptr, 0, nullptr, nullptr, 0));
    OK(cuLibraryGetKernel(&kernel, library, "add"));
    unsigned count = 0;
    OK(cuLibraryGetKernelCount(&count, library));
    EQUAL(count, 4);
    for (int i = 0; i < 2; i++) {
        new_context();
        CUdeviceptr to = zeros(4), offset;
        OK(launch_add(CUfunction(kernel), to));
        EQUAL(element(to), ADDED);
        OK(cuLibraryGetGlobal(&offset, nullptr, library, "offset"));
        OK(cuMemsetD32(offset, 0, 1));
    }
    CUdeviceptr launches;
    OK(cuLibraryGetManaged(&launches, nullptr, library, "launches"));
    OK(cuCtxSynchronize());
    EQUAL(*(int *)launches, 2);
    OK(cuLibraryUnload(library));
}

CASE(module_links_from_parts) {
#define HEADER ".version 8.0\n.target sm_90\n.address_size 64\n"
    static char caller[] = HEADER ".extern .func (.param .b32 r) answer();\n"
                                  ".visible .entry add(.param .u64 to, .param .u8 small, .param .u64 large) {\n"
                                  ".reg .b64 %p; .reg .b32 %v; .param .b32 r;\n"
                                  "call (r), answer, (); ld.param.b32 %v, [r];\n"
                                  "ld.param.u64 %p, [to]; st.u32 [%p], %v; }";
    static char callee[] = HEADER ".visible .func (.param .b32 r) answer() { st.param.b32 [r], 42; ret; }";
    new_context();
    for (bool is_whole : {false, true}) {
        CUlinkState link;
        void *image;
        OK(cuLinkCreate(0, nullptr, nullptr, &link));
        OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, caller, sizeof caller, "caller", 0, nullptr, nullptr));
        if (is_whole) OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, callee, sizeof callee, "callee", 0, nullptr, nullptr));
        size_t bytes;
        EQUAL(cuLinkComplete(link, &image, &bytes) == CUDA_SUCCESS, is_whole);
        SAID("answer");
        CUmodule module;
        if (is_whole) OK(cuModuleLoadData(&module, image));
        OK(cuLinkDestroy(link));
        if (!is_whole) continue;
        CUdeviceptr to = zeros(1);
        OK(launch_add(function_in(module, "add"), to));
        EQUAL(element(to), 42);
    }
}
