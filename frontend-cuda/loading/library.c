#include "frontend-cuda/loading/library.h"

#include <errno.h>
#include <sys/stat.h>

static void destroy_module(void *module) { module_destroy(module); }

const struct handle_type module_type = {"a module or library, or has been unloaded", CUDA_INVALID_HANDLE,
                                        destroy_module};

// A kernel that twinwarp cannot run leaves the others usable, so the load fails only if there is no other.
static cuda_error check_some_kernel(const struct module *module, struct tw_module *loaded, struct reason *why) {
    struct reason problem;
    size_t count = tw_module_kernel_count(loaded);
    for (size_t i = 0; i < count; i++) {
        struct tw_kernel *kernel;
        const char *name = tw_module_kernel_name(loaded, i);
        if (tw_module_kernel(loaded, name, &kernel, &problem) == TW_OK) return CUDA_OK;
        if (!i) because(why, "the kernel %s of %s cannot run: %s", name, module->name, problem.text);
    }
    return count ? CUDA_INVALID_PTX : CUDA_OK;
}

static cuda_error load(cuda_handle *result, struct module described, const char *name, const struct jit *jit) {
    described.name = must_strdup(name);
    described.jit = jit->choices;
    described.runtime_major = VERSION_13 / 1000;
    struct module *module = module_create(described);
    struct tw_module *loaded;
    struct reason outcome;
    cuda_error error =
        module_load(module, current_device(), &loaded, &outcome) ?: check_some_kernel(module, loaded, &outcome);
    if (error) {
        module_destroy(module);
    } else {
        handle_add(&module->handle, &module_type, module, module->home);
        *result = module;
        because(&outcome, "info    : kernels in %s: %zu", name, tw_module_kernel_count(loaded));
    }
    return finish_jit(jit, error, &outcome);
}

cuda_error load_image(cuda_handle *result, struct bytes image, const char *name, struct device *home,
                      const struct jit *jit) {
    REQUIRE_POINTER(result);
    uint8_t *copy = image.size <= FATBIN_MAX_BYTES ? malloc(image.size + 1) : NULL;
    if (!copy)
        return fail(CUDA_OUT_OF_MEMORY, "%s has %zu bytes, and the limit is %u MiB; split it", name, image.size,
                    (unsigned)(FATBIN_MAX_BYTES >> 20));
    if (image.size) memcpy(copy, image.data, image.size);
    return load(result, (struct module){.image = {copy, image.size}, .home = home}, name, jit);
}

cuda_error load_memory(cuda_handle *result, const void *image, struct device *home, struct jit_options options) {
    static const char name[] = "the image";
    REQUIRE_POINTER(result);
    REQUIRE_POINTER(image);
    struct jit jit = {0};
    TRY(read_jit_options(options, JIT_LOADING, &jit));
    if (strncmp(image, (const char *)&(uint32_t){WRAPPER_MAGIC}, sizeof(uint32_t)) != 0)
        return load_image(result, image_at(image), name, home, &jit);
    // The program may free its own before another context needs the code.
    struct module described = {.home = home};
    described.wrapper = copy_wrapper(image, &described.copies);
    return load(result, described, name, &jit);
}

cuda_error map_code_file(const char *path, struct bytes *file) {
    REQUIRE_POINTER(path);
    *file = map_file(path);
    int error = errno;
    struct stat status;
    if (file->data || (!stat(path, &status) && S_ISREG(status.st_mode) && !status.st_size)) return CUDA_OK;
    if (error != ENOENT) return fail(CUDA_FILE_NOT_FOUND, "cannot read %s: %s", path, strerror(error));
    // Programs look for cached code in this way, so it need be no mistake.
    static bool has_told;
    if (!has_told) say_note("%s: there is no file %s, and the program is told so", this_thread.call, path);
    has_told = true;
    return fail_quietly(CUDA_FILE_NOT_FOUND);
}

cuda_error load_file(cuda_handle *result, const char *path, struct device *home, struct jit_options options) {
    struct jit jit = {0};
    TRY(read_jit_options(options, JIT_LOADING, &jit));
    struct bytes file;
    TRY(map_code_file(path, &file));
    cuda_error error = load_image(result, file, path, home, &jit);
    unmap_file(file);
    return error;
}

// The options for a library itself come in two lists too.
static cuda_error check_library_options(struct jit_options options, bool is_in_memory) {
    enum { UNIFIED_FUNCTION_TABLE, BINARY_IS_PRESERVED /* would only save a copy */ };
    REQUIRE(!options.count || (options.keys && options.values), "the list of library options is NULL");
    for (unsigned i = 0; i < options.count; i++) {
        REQUIRE(options.keys[i] <= BINARY_IS_PRESERVED, "there is no library option %u", options.keys[i]);
        REQUIRE(options.keys[i] != BINARY_IS_PRESERVED || is_in_memory,
                "CU_LIBRARY_BINARY_IS_PRESERVED is not for files");
        if (options.keys[i] == UNIFIED_FUNCTION_TABLE && options.values[i])
            return unsupported("CU_LIBRARY_HOST_UNIVERSAL_FUNCTION_AND_DATA_TABLE");
    }
    return CUDA_OK;
}

API(cudaLibraryLoadData, cuda_handle *library, const void *image, const unsigned *keys, void **values, unsigned count,
    const unsigned *library_keys, void **library_values, unsigned library_count) {
    ENTER();
    TRY(check_library_options((struct jit_options){library_count, library_keys, library_values}, true));
    return load_memory(library, image, NULL, (struct jit_options){count, keys, values});
}

API(cudaLibraryLoadFromFile, cuda_handle *library, const char *path, const unsigned *keys, void **values,
    unsigned count, const unsigned *library_keys, void **library_values, unsigned library_count) {
    ENTER();
    TRY(check_library_options((struct jit_options){library_count, library_keys, library_values}, false));
    return load_file(library, path, NULL, (struct jit_options){count, keys, values});
}

API(cudaLibraryUnload, cuda_handle key) {
    ENTER();
    module_destroy(FIND(module, key));
    return CUDA_OK;
}

static struct function *function_named(struct module *module, const char *name) {
    array_each (function, &module->functions)
        if (!strcmp((*function)->name, name)) return *function;
    return module_add_function(module, NULL, name);
}

static bool has_kernel(const struct tw_module *loaded, const char *name) {
    for (size_t i = 0; i < tw_module_kernel_count(loaded); i++)
        if (!strcmp(tw_module_kernel_name(loaded, i), name)) return true;
    return false;
}

// Programs look for kernels and variables that may not exist, so that is no mistake, unless C++ has hidden the name.
static cuda_error refuse_kernel(const struct tw_module *loaded, const char *name) {
    char *mangled = must_format("_Z%zu%s", strlen(name), name);
    for (size_t i = 0; i < tw_module_kernel_count(loaded); i++) {
        const char *other = tw_module_kernel_name(loaded, i);
        if (!strncmp(other, mangled, strlen(mangled)))
            complain("there is no kernel %s, but there is %s; use that name, or declare it extern \"C\"", name, other);
    }
    free(mangled);
    return fail_quietly(CUDA_SYMBOL_NOT_FOUND);
}

API(cudaLibraryGetKernel, cuda_handle *kernel, cuda_handle key, const char *name) {
    ENTER();
    REQUIRE_POINTER(kernel);
    REQUIRE_POINTER(name);
    struct module *module = FIND(module, key);
    struct tw_module *loaded;
    TRY(module_use(module, &loaded));
    if (!has_kernel(loaded, name)) return refuse_kernel(loaded, name);
    struct function *function = function_named(module, name);
    struct function_state *state;
    TRY(find_kernel(function, current_device(), &state));
    *kernel = function;
    return CUDA_OK;
}

API(cudaLibraryGetKernelCount, int *count, cuda_handle key) {
    ENTER();
    struct tw_module *loaded;
    TRY(module_use(FIND(module, key), &loaded));
    return give_number(count, (int)tw_module_kernel_count(loaded));
}

API(cudaLibraryEnumerateKernels, cuda_handle *kernels, unsigned room, cuda_handle key) {
    ENTER();
    if (room) REQUIRE_POINTER(kernels);
    struct module *module = FIND(module, key);
    struct tw_module *loaded;
    TRY(module_use(module, &loaded));
    for (size_t i = 0; i < MIN(room, tw_module_kernel_count(loaded)); i++)
        kernels[i] = function_named(module, tw_module_kernel_name(loaded, i));
    return CUDA_OK;
}

API(cudaLibraryGetGlobal, void **pointer, size_t *bytes, cuda_handle key, const char *name) {
    ENTER();
    REQUIRE_POINTER(name);
    struct tw_module *loaded;
    TRY(module_use(FIND(module, key), &loaded));
    struct tw_variable variable;
    if (!tw_module_variable(loaded, name, &variable)) return fail_quietly(CUDA_SYMBOL_NOT_FOUND);
    if (pointer) *pointer = pointer_to(variable.address);
    if (bytes) *bytes = variable.bytes;
    return CUDA_OK;
}

API(cudaLibraryGetManaged, void **pointer, size_t *bytes, cuda_handle key, const char *name) {
    ENTER();
    void *found;
    TRY(api_cudaLibraryGetGlobal(&found, bytes, key, name));
    if (tw_is_device_address(address_of(found))) return fail(CUDA_SYMBOL_NOT_FOUND, "%s is not __managed__", name);
    if (pointer) *pointer = found;
    return CUDA_OK;
}
