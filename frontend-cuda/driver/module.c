// Modules, and linking. A module is a library that belongs to one context, and a CUfunction and a CUkernel are one
// handle.
#include "frontend-cuda/common/variables.h"
#include "frontend-cuda/driver/driver.h"
#include "frontend-cuda/loading/library.h"

#include <ar.h>

DRIVER(cuModuleLoad, cuda_handle *module, const char *path) {
    return load_file(module, path, current_device(), (struct jit_options){0});
}

DRIVER(cuModuleLoadDataEx, cuda_handle *module, const void *image, unsigned count, const unsigned *keys,
       void **values) {
    return load_memory(module, image, current_device(), (struct jit_options){count, keys, values});
}

DRIVER(cuModuleLoadData, cuda_handle *module, const void *image) {
    return driver_cuModuleLoadDataEx(module, image, 0, NULL, NULL);
}

DRIVER(cuModuleUnload, cuda_handle key) {
    struct module *module = FIND(module, key);
    if (!module->home) return fail(CUDA_NOT_PERMITTED, "the module is a library's; call cuLibraryUnload");
    module_destroy(module);
    return CUDA_OK;
}

DRIVER(cuModuleGetLoadingMode, int *mode) {
    enum { EAGER = 1, LAZY };
    return give_number(mode, cuda_variables.loads_eagerly ? EAGER : LAZY);
}

DRIVER(cuLibraryGetModule, cuda_handle *module, cuda_handle library) {
    REQUIRE_POINTER(module);
    *module = FIND(module, library);
    return CUDA_OK;
}

DRIVER(cuFuncGetModule, cuda_handle *result, cuda_handle key) {
    REQUIRE_POINTER(result);
    struct module *module = FIND(function, key)->module;
    // One that the runtime registered gets its handle only now.
    if (!module->handle.type) handle_add(&module->handle, &module_type, module, NULL);
    *result = module;
    return CUDA_OK;
}

// Linking gathers PTX. Its result stands in for a cubin, and names are resolved when that is loaded.

enum input_type { INPUT_CUBIN, INPUT_PTX, INPUT_FATBIN, INPUT_OBJECT, INPUT_ARCHIVE, INPUT_LTO_IR };

struct link {
    struct handle handle;
    struct jit jit;
    ARRAY(char) text;
};

static void destroy_link(void *object) {
    struct link *link = object;
    handle_remove(&link->handle);
    array_free(&link->text);
    free(link);
}

static const struct handle_type link_type = {"a link in progress", CUDA_INVALID_HANDLE, destroy_link};

DRIVER(cuLinkCreate, unsigned count, const unsigned *keys, void **values, cuda_handle *result) {
    REQUIRE_POINTER(result);
    struct jit jit = {0};
    TRY(read_jit_options((struct jit_options){count, keys, values}, JIT_LINKING, &jit));
    struct link *link = NEW(struct link);
    link->jit = jit;
    handle_add(&link->handle, &link_type, link, NULL);
    *result = link;
    return CUDA_OK;
}

DRIVER(cuLinkDestroy, cuda_handle key) {
    destroy_link(FIND(link, key));
    return CUDA_OK;
}

struct input {
    const char *name;
    struct jit jit; // the link's, and then its own
};

static enum fatbin_status add_image(struct link *link, struct bytes image, const struct input *input,
                                    struct reason *why) {
    struct device_code code;
    enum fatbin_status status = image_read(image, jit_target(&input->jit.choices, current_device()), &code, why);
    if (status != FATBIN_OK) return status;
    tell_of_other_code(&code, input->name, current_device());
    array_each (unit, &code.units) {
        array_reserve(&link->text, link->text.count + unit->length + 2);
        link->text.items[link->text.count++] = IMAGE_UNIT_SEPARATOR;
        memcpy(link->text.items + link->text.count, unit->text, unit->length + 1);
        link->text.count += unit->length;
    }
    device_code_free(&code);
    return FATBIN_OK;
}

// Members without PTX, such as the archive's index, are passed over: a kernel that needs one names what it lacks.
static enum fatbin_status add_archive(struct link *link, struct bytes archive, const struct input *input,
                                      struct reason *why) {
    bool intact = archive.size >= SARMAG && !memcmp(archive.data, ARMAG, SARMAG);
    for (uint64_t offset = SARMAG; intact && offset < archive.size;) {
        struct ar_hdr header;
        intact = bytes_read(archive, offset, &header, sizeof header);
        header.ar_fmag[0] = '\0'; // ends the size
        uint64_t size = intact ? strtoull(header.ar_size, NULL, 10) : 0;
        struct bytes member = bytes_part(archive, offset + sizeof header, size);
        struct elf elf;
        intact = intact && member.data;
        if (elf_open(&elf, member) && add_image(link, member, input, why) == FATBIN_JIT_FORBIDDEN)
            return FATBIN_JIT_FORBIDDEN;
        offset += sizeof header + round_up(size, 2);
    }
    return intact || because(why, "it is not an archive, or is cut short") ? FATBIN_OK : FATBIN_DAMAGED;
}

DRIVER(cuLinkAddData, cuda_handle key, enum input_type type, const void *data, size_t size, const char *name,
       unsigned count, const unsigned *keys, void **values) {
    struct link *link = FIND(link, key);
    REQUIRE(data || !size, "the data is NULL");
    REQUIRE(type <= INPUT_LTO_IR, "there is no type of input %d", (int)type);
    if (type == INPUT_LTO_IR) return unsupported("link-time optimisation; compile to PTX");
    struct input input = {name && *name ? name : "the input", link->jit};
    TRY(read_jit_options((struct jit_options){count, keys, values}, JIT_LINKING, &input.jit));
    struct bytes bytes = {data, size};
    struct reason problem, outcome;
    enum fatbin_status status =
        type == INPUT_ARCHIVE ? add_archive(link, bytes, &input, &problem) : add_image(link, bytes, &input, &problem);
    if (status == FATBIN_OK)
        because(&outcome, "info    : added %s", input.name);
    else
        because(&outcome, "cannot link %s: %s", input.name, problem.text);
    return finish_jit(&input.jit, error_of_image(status), &outcome);
}

DRIVER(cuLinkAddFile, cuda_handle key, enum input_type type, const char *path, unsigned count, const unsigned *keys,
       void **values) {
    struct bytes file;
    TRY(map_code_file(path, &file));
    cuda_error error = driver_cuLinkAddData(key, type, file.data, file.size, path, count, keys, values);
    unmap_file(file);
    return error;
}

DRIVER(cuLinkComplete, cuda_handle key, const void **image, size_t *size) {
    struct link *link = FIND(link, key);
    REQUIRE_POINTER(image);
    REQUIRE(link->text.count, "no code has been added");
    struct bytes linked = {(const uint8_t *)link->text.items, link->text.count + 1};
    *image = linked.data;
    if (size) *size = linked.size;
    // Programs look for errors here, and not when they load the result.
    cuda_handle trial;
    TRY(load_image(&trial, linked, "the linked code", current_device(), &link->jit));
    return driver_cuModuleUnload(trial);
}
