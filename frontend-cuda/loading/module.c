#include "frontend-cuda/loading/module.h"

#include "device/code/kernel_name.h"
#include "frontend-cuda/loading/packages.h"

#include <errno.h>
#include <link.h>

enum { EMPTY_KERNEL_REGISTERS = 4 }; // as ptxas counts them

// A module in one context.
struct instance {
    struct device *device;
    struct tw_module *loaded;
    struct device_code code;                // without its PTX, which `loaded` has copied
    ARRAY(struct function_state) functions; // as far as they have been used
    cuda_error error;
    char *explanation;
};

const struct handle_type function_type = {"a __global__ function", CUDA_INVALID_HANDLE, NULL};
const struct handle_type variable_type = {
    "a __device__ or __constant__ variable; pass the variable itself, not its name or a pointer to it",
    CUDA_INVALID_SYMBOL, NULL};

static ARRAY(struct module *) modules;

static int clip_to_segment(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    struct bytes *bytes = context;
    for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        uint64_t offset = address_of(bytes->data) - object->dlpi_addr - segment->p_vaddr;
        if (segment->p_type != PT_LOAD || offset >= segment->p_memsz) continue;
        bytes->size = segment->p_memsz - offset;
        return 1;
    }
    return 0;
}

// All that can be read from `data` on, so that a damaged size leads nowhere.
static struct bytes readable_from(const uint8_t *data) {
    struct bytes bytes = {data, data ? FATBIN_MAX_BYTES : 0};
    dl_iterate_phdr(clip_to_segment, &bytes);
    return bytes;
}

static int name_object(struct dl_phdr_info *object, size_t size, void *context) {
    struct bytes *found = context;
    if (!clip_to_segment(object, size, found)) return 0;
    found->data = (const uint8_t *)(object->dlpi_name[0] ? object->dlpi_name : program_invocation_name);
    return 1;
}

// dladdr would take the lock that dlopen holds while it registers kernels.
const char *file_at(const void *address) {
    struct bytes found = {.data = address};
    return dl_iterate_phdr(name_object, &found) ? (const char *)found.data : program_invocation_name;
}

static const char *name_of(const struct module *module) { return module->name ?: file_at(module->wrapper); }

cuda_error error_of_image(enum fatbin_status status) {
    static const cuda_error errors[] = {[FATBIN_NO_PTX] = CUDA_NO_IMAGE,
                                        [FATBIN_NEWER_PTX] = CUDA_INVALID_PTX,
                                        [FATBIN_JIT_FORBIDDEN] = CUDA_JIT_DISABLED,
                                        [FATBIN_DAMAGED] = CUDA_INVALID_IMAGE};
    return errors[status];
}

static size_t count_objects(const struct wrapper *wrapper) {
    size_t count = 0;
    while (wrapper->version >= 2 && wrapper->objects && wrapper->objects[count]) count++;
    return count;
}

// One that is damaged becomes a NUL, which is no better.
static const uint8_t *copy_container(const uint8_t *container, struct arena *arena) {
    return container ? (uint8_t *)arena_string(arena, (const char *)container, fatbin_size(readable_from(container)))
                     : NULL;
}

const struct wrapper *copy_wrapper(const struct wrapper *wrapper, struct arena *arena) {
    size_t count = count_objects(wrapper);
    const uint8_t **objects = ARENA_NEW(arena, const uint8_t *, count + 1);
    for (size_t i = 0; i < count; i++) objects[i] = copy_container(wrapper->objects[i], arena);
    struct wrapper copy = {wrapper->magic, wrapper->version, copy_container(wrapper->container, arena), objects};
    return arena_copy(arena, &copy, sizeof copy);
}

static cuda_error read_code(const struct module *module, struct target target, struct device_code *code,
                            struct reason *why) {
    if (module->image.data) return error_of_image(image_read(module->image, target, code, why));
    const struct wrapper *wrapper = module->wrapper;
    if (!wrapper || wrapper->magic != WRAPPER_MAGIC) {
        because(why, "its fat binary is of an unknown format; build it with CUDA 12 or 13");
        return CUDA_INVALID_IMAGE;
    }
    size_t count = count_objects(wrapper);
    struct bytes *objects = NEW_ARRAY(struct bytes, count);
    for (size_t i = 0; i < count; i++) objects[i] = readable_from(wrapper->objects[i]);
    enum fatbin_status status = fatbin_read(readable_from(wrapper->container), objects, count, target, code, why);
    free(objects);
    return error_of_image(status);
}

void tell_of_other_code(const struct device_code *code, const char *name, const struct device *device) {
    static struct names told;
    if ((!code->foreign_architecture && !code->stand_in_architecture) ||
        names_find(&told, name, strlen(name)) != NAME_ABSENT)
        return;
    names_set(&told, must_strdup(name), strlen(name), 0);
    if (code->foreign_architecture)
        say_warning("%s has code for sm_%u, which a real GPU of sm_%u would refuse; simulating it anyway", name,
                    code->foreign_architecture, architecture_of(device));
    else
        say_note("%s has no PTX for the cubin that a GPU of sm_%u would run, so its PTX for sm_%u is simulated", name,
                 architecture_of(device), code->stand_in_architecture);
}

static const struct tw_module *any_loaded(const struct module *module) {
    array_each (instance, &module->instances)
        if ((*instance)->loaded) return (*instance)->loaded;
    return NULL;
}

static cuda_error load_code(const struct module *module, struct instance *instance, struct reason *why) {
    struct device_code *code = &instance->code;
    TRY(read_code(module, jit_target(&module->jit, instance->device), code, why));
    const char *name = name_of(module);
    tell_of_other_code(code, name, instance->device);
    struct tw_ptx *units = NEW_ARRAY(struct tw_ptx, code->units.count);
    for (size_t i = 0; i < code->units.count; i++)
        units[i] = (struct tw_ptx){code->units.items[i].text, code->units.items[i].length, module->name ? NULL : name};
    enum tw_status status = tw_module_load_beside(any_loaded(module), instance->device->gpu, units, code->units.count,
                                                  &instance->loaded, why);
    if (status == TW_OK) tw_module_declare(instance->loaded, &code->usages);
    free(units);
    array_each (unit, &code->units) free(unit->text);
    array_free(&code->units);
    return error_of(status);
}

void point_host_at(struct variable *variable, void *memory) {
    handle_remove(&variable->handle);
    *variable->managed_slot = memory;
    handle_add(&variable->handle, &variable_type, memory, NULL);
}

static void bind_managed_variables(struct module *module, struct tw_module *loaded) {
    array_each (item, &module->variables) {
        struct variable *variable = *item;
        struct tw_variable found;
        if (!variable->managed_slot || !tw_module_variable(loaded, variable->name, &found)) continue;
        point_host_at(variable, pointer_to(found.address));
        module->host_sees_variables = true;
    }
}

static struct instance *existing_instance(const struct module *module, const struct device *device) {
    array_each (instance, &module->instances)
        if ((*instance)->device == device) return *instance;
    return NULL;
}

// One that failed to load is kept too, with its error.
static struct instance *instance_in(struct module *module, struct device *device) {
    if (module->home) device = module->home;
    struct instance *instance = existing_instance(module, device);
    if (instance) return instance;
    instance = NEW(struct instance);
    instance->device = device;
    struct reason why;
    instance->error = load_code(module, instance, &why);
    const char *advice = instance->error == CUDA_NO_IMAGE ? advice_on_package(name_of(module), HAS_NO_PTX) : NULL;
    if (instance->error)
        instance->explanation =
            must_format("cannot load the device code of %s: %s", name_of(module), advice ?: why.text);
    else if (!module->host_sees_variables)
        bind_managed_variables(module, instance->loaded);
    array_push(&module->instances, instance);
    return instance;
}

cuda_error module_load(struct module *module, struct device *device, struct tw_module **loaded, struct reason *why) {
    const struct instance *instance = instance_in(module, device);
    if (instance->error) because(why, "%s", instance->explanation);
    *loaded = instance->loaded;
    return instance->error;
}

cuda_error module_use(struct module *module, struct tw_module **loaded) {
    module->is_used = true;
    struct reason why;
    cuda_error error = module_load(module, current_device(), loaded, &why);
    return error ? fail(error, "%s", why.text) : CUDA_OK;
}

static void unload_ptx(void *loaded, enum tw_status status __attribute__((unused))) { tw_module_unload(loaded); }

static void unload(struct module *module, struct instance *instance) {
    array_remove(&module->instances, instance);
    if (instance->loaded) after_queued_work(instance->device, (struct tw_callback){unload_ptx, instance->loaded});
    device_code_free(&instance->code);
    array_free(&instance->functions);
    free(instance->explanation);
    free(instance);
}

void reset_modules(struct device *device) {
    array_each (item, &modules) {
        struct module *module = *item;
        struct instance *instance = existing_instance(module, device);
        if (instance) unload(module, instance);
        if (!module->host_sees_variables || any_loaded(module)) continue;
        // The host uses its managed variables without any further call.
        module->host_sees_variables = false;
        instance_in(module, primary_context(device));
    }
}

struct module *module_create(struct module described) {
    struct module *module = NEW(struct module);
    *module = described;
    array_push(&modules, module);
    return module;
}

void module_destroy(struct module *module) {
    array_remove(&modules, module);
    if (module->handle.type) handle_remove(&module->handle);
    // One that the program has not unloaded by a call goes at exit, or with its library, and neither waits.
    if (module->is_used && module->handle.type) wait_for_all_devices();
    while (module->instances.count) {
        // Destructors that run later may still use its managed variables.
        if (module->host_sees_variables) array_last(&module->instances)->loaded = NULL;
        unload(module, array_last(&module->instances));
    }
    array_each (function, &module->functions) {
        handle_remove(&(*function)->handle);
        free((*function)->display_name);
        free(*function);
    }
    array_each (variable, &module->variables) {
        handle_remove(&(*variable)->handle);
        free(*variable);
    }
    array_free(&module->instances);
    array_free(&module->functions);
    array_free(&module->variables);
    free((void *)module->image.data);
    arena_free(&module->copies);
    free(module->name);
    free(module);
}

struct function *module_add_function(struct module *module, const void *key, const char *name) {
    size_t name_bytes = key ? 0 : strlen(name) + 1;
    struct function *function = must_calloc(1, sizeof *function + name_bytes);
    *function = (struct function){.module = module, .index = module->functions.count};
    function->name = key ? name : memcpy(function + 1, name, name_bytes);
    handle_add(&function->handle, &function_type, key ?: function, NULL);
    array_push(&module->functions, function);
    return function;
}

static bool has_machine_code(const struct device_code *code, const char *kernel) {
    array_each (usage, &code->usages)
        if (!strcmp(usage->kernel, kernel)) return usage->registers > EMPTY_KERNEL_REGISTERS;
    return false;
}

// PyTorch's elementwise kernel with vectors of 8 is compiled only for the GPUs that use it, so newer PTX has it empty.
// The one with vectors of 4 takes the same grid and arguments, and gives the same results.
static bool find_narrower_twin(struct tw_module *loaded, const char *name, struct tw_kernel **kernel) {
    static const char family[] = "_ZN2at6native29vectorized_elementwise_kernelILi";
    if (strncmp(name, family, strlen(family)) != 0 || name[strlen(family)] != '8') return false;
    char *twin = must_format("%s4%s", family, name + strlen(family) + 1);
    struct reason why;
    bool is_found = tw_module_kernel(loaded, twin, kernel, &why) == TW_OK;
    free(twin);
    return is_found;
}

// CUTLASS's run to thousands of letters, which would leave no room for what the message says.
static char *name_for_messages(const char *mangled) {
    enum { MOST_LETTERS = 200 };
    char *name = kernel_display_name(mangled);
    if (strlen(name) > MOST_LETTERS) memcpy(name + MOST_LETTERS - strlen("..."), "...", sizeof "...");
    return name;
}

static cuda_error refuse_empty_kernel(const char *name, const char *file, unsigned of_ptx, unsigned of_gpu) {
    struct reason usual;
    because(&usual, "add -gencode arch=compute_%u,code=compute_%u to nvcc's options", of_gpu, of_gpu);
    return fail(CUDA_NO_IMAGE, "the kernel %s has code in the cubin of %s, but is empty in its PTX for sm_%u; %s", name,
                file, of_ptx, advice_on_package(file, HAS_EMPTY_KERNEL) ?: usual.text);
}

static cuda_error prepare_kernel(struct function *function, struct instance *instance, struct function_state *state) {
    if (instance->error) return fail(instance->error, "%s", instance->explanation);
    if (!function->display_name) function->display_name = name_for_messages(function->name);
    struct device *device = instance->device;
    struct tw_kernel *kernel;
    struct reason why;
    enum tw_status status = tw_module_kernel(instance->loaded, function->name, &kernel, &why);
    const struct device_code *code = &instance->code;
    const char *file = name_of(function->module), *name = function->display_name;
    unsigned architecture = architecture_of(device);
    if (status != TW_OK && code->gap && (status == TW_NOT_FOUND || strstr(why.text, "is not defined")))
        return fail(status == TW_NOT_FOUND ? CUDA_NO_IMAGE : error_of(status),
                    "the kernel %s cannot run: %s. One of the files linked into %s is left out, as %s", name, why.text,
                    file, code->gap);
    if (status == TW_NOT_FOUND)
        return fail(CUDA_NO_IMAGE, "%s holds no PTX for the kernel %s; compile all its files with nvcc -arch=sm_%u",
                    file, name, architecture);
    if (status != TW_OK) return fail(error_of(status), "the kernel %s cannot run: %s", name, why.text);

    if (code->stand_in_architecture && tw_kernel_is_empty(kernel) && has_machine_code(code, function->name) &&
        !find_narrower_twin(instance->loaded, function->name, &kernel))
        return refuse_empty_kernel(name, file, code->stand_in_architecture, architecture);
    int spare_shared_bytes = (int)device->config->block_shared_bytes - (int)tw_kernel_info(kernel)->shared_bytes;
    *state = (struct function_state){.kernel = kernel,
                                     .name = function->display_name,
                                     .device = device,
                                     .max_dynamic_shared_bytes = MAX(spare_shared_bytes, 0),
                                     .shared_carveout = NO_CARVEOUT,
                                     .runtime_major = function->module->runtime_major,
                                     .binary_architecture = code->cubin_architecture ?: architecture};
    return CUDA_OK;
}

cuda_error find_kernel(const void *key, struct device *device, struct function_state **state) {
    if (!key) return fail(CUDA_INVALID_FUNCTION, "the kernel is NULL");
    struct function *function = FIND(function, key);
    function->module->is_used = true;
    struct instance *instance = instance_in(function->module, device);
    while (instance->functions.count <= function->index) array_push(&instance->functions, {0});
    *state = &instance->functions.items[function->index];
    return (*state)->kernel ? CUDA_OK : prepare_kernel(function, instance, *state);
}

cuda_error find_variable(const void *symbol, struct tw_variable *found) {
    struct variable *variable = FIND(variable, symbol);
    struct tw_module *loaded;
    TRY(module_use(variable->module, &loaded));
    if (tw_module_variable(loaded, variable->name, found)) return CUDA_OK;
    return fail(CUDA_INVALID_SYMBOL, "the PTX of %s has no variable %s", name_of(variable->module), variable->name);
}
