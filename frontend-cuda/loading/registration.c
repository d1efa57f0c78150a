// What nvcc's generated code calls, and the calls that look up what it registered. Registration runs before main, and
// must not start the simulator.
#include "frontend-cuda/loading/module.h"

static struct module *register_module(const struct wrapper *wrapper, unsigned runtime_major) {
    LOCK(NEEDS_LOCK);
    return module_create((struct module){.wrapper = wrapper, .runtime_major = runtime_major});
}

DEFINE_ENTRY(EXPORT_12, struct module *, __cudaRegisterFatBinary, v12___cudaRegisterFatBinary, const void *wrapper) {
    return register_module(wrapper, 12);
}

DEFINE_ENTRY(EXPORT_13, struct module *, __cudaRegisterFatBinary, v13___cudaRegisterFatBinary, const void *wrapper) {
    return register_module(wrapper, 13);
}

API_RETURNING(void, __cudaRegisterFatBinaryEnd, struct module *module) { (void)module; }

API_RETURNING(void, __cudaRegisterFunction, struct module *module, const void *stub, const char *name) {
    LOCK(NEEDS_LOCK);
    module_add_function(module, stub, name);
}

static struct variable *register_variable(struct module *module, const void *key, const char *name, size_t bytes) {
    struct variable *variable = NEW(struct variable);
    *variable = (struct variable){.module = module, .name = name, .bytes = bytes};
    handle_add(&variable->handle, &variable_type, key, NULL);
    array_push(&module->variables, variable);
    return variable;
}

API_RETURNING(void, __cudaRegisterVar, struct module *module, const void *shadow, const char *name) {
    LOCK(NEEDS_LOCK);
    register_variable(module, shadow, name, 0);
}

API_RETURNING(void, __cudaRegisterTexture, struct module *module, const void *reference, const char *name) {
    api___cudaRegisterVar(module, reference, name);
}

API_RETURNING(void, __cudaRegisterManagedVar, struct module *module, void **slot, const char *name,
              const char *same_name, int is_extern, size_t bytes) {
    (void)same_name, (void)is_extern;
    LOCK(NEEDS_LOCK);
    register_variable(module, slot, name, bytes)->managed_slot = slot;
}

// The host is about to use a managed variable, and cannot be refused: if the module fails, it gets plain memory.
API_RETURNING(char, __cudaInitModule, struct module *module) {
    LOCK(NEEDS_DEVICES);
    struct tw_module *loaded;
    if (!entered && !module->host_sees_variables) module_use(module, &loaded);
    array_each (item, &module->variables) {
        struct variable *variable = *item;
        if (variable->managed_slot && variable->handle.key == variable->managed_slot)
            point_host_at(variable, must_calloc(1, variable->bytes));
    }
    return 1;
}

API_RETURNING(void, __cudaUnregisterFatBinary, struct module *module) {
    LOCK(NEEDS_LOCK);
    // Otherwise a signal's handler has called exit in the middle of another call.
    if (this_thread.depth == 1) module_destroy(module);
}

API(cudaGetKernel, const void **kernel, const void *stub) {
    LOCK(NEEDS_LOCK);
    REQUIRE_POINTER(kernel);
    *kernel = FIND(function, stub)->handle.key;
    return CUDA_OK;
}
EXPORT_AS(__cudaGetKernel, api_cudaGetKernel);
EXPORT_AS(cudaGetFuncBySymbol, api_cudaGetKernel);

API(cudaFuncGetName, const char **name, const void *stub) {
    ENTER();
    REQUIRE_POINTER(name);
    *name = FIND(function, stub)->name;
    return CUDA_OK;
}

API(cudaGetSymbolAddress, void **pointer, const void *symbol) {
    ENTER();
    REQUIRE_POINTER(pointer);
    struct tw_variable variable;
    TRY(find_variable(symbol, &variable));
    *pointer = pointer_to(variable.address);
    return CUDA_OK;
}

API(cudaGetSymbolSize, size_t *size, const void *symbol) {
    ENTER();
    REQUIRE_POINTER(size);
    struct tw_variable variable;
    TRY(find_variable(symbol, &variable));
    *size = variable.bytes;
    return CUDA_OK;
}
