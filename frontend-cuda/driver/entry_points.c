// Exports the driver API, with a frame around each call, and finds its functions by name.
#include "frontend-cuda/driver/driver.h"
#include "frontend-cuda/loading/module.h"
#include "frontend-cuda/loading/packages.h"

enum driver_needs { ANY_TIME, AFTER_INIT, IN_CONTEXT };

// Every argument in this API is an integer or a pointer, and takes one register or one slot of the stack. So one type
// serves to pass on the arguments of any call, and a function ignores those past its own.
typedef uintptr_t word;
#define WORDS(prefix)                                                                                                  \
    prefix a, prefix b, prefix c, prefix d, prefix e, prefix f, prefix g, prefix h, prefix i, prefix j, prefix k,      \
        prefix l, prefix m, prefix n, prefix o
typedef cuda_error any_call(WORDS(word));

struct row {
    const char *name;
    int since;
    enum driver_needs needs;
    any_call *function;
    any_call *entry_points[2]; // for the legacy default stream, and for one for each thread
};

// GCC's runtime makes a query to learn from its error whether it is within a callback, so that is no mistake.
static bool is_query(const struct row *row) { return strstr(row->name, "Get"); }

// The ABI defines such a call, although C does not, so clang's check of the callee's type does not apply.
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
static cuda_error
forward(WORDS(word), const struct row *row, bool has_own_default_stream, const void *caller) {
    cuda_error runtime_error = this_thread.last_error;
    const void *outer_caller = this_thread.driver_caller;
    this_thread.driver_caller = caller;
    this_thread.has_own_default_stream = has_own_default_stream;
    cuda_error error = call_enter(row->name, NEEDS_LOCK);
    if (row->needs != ANY_TIME && !is_initialised)
        error = fail(CUDA_INITIALIZATION, "cuInit has not been called, or has failed");
    else if (row->needs != ANY_TIME && this_thread.in_host_function)
        error = is_query(row) ? CUDA_NOT_PERMITTED
                              : fail(CUDA_NOT_PERMITTED, "a stream callback or host function must not call CUDA");
    else if (row->needs == IN_CONTEXT)
        error = use_context() ?: device_fault(current_device());
    if (!error) error = row->function(WORDS());
    this_thread.has_own_default_stream = false;
    this_thread.driver_caller = outer_caller;
    this_thread.last_error = runtime_error;
    call_leave(NULL);
    return as_driver_error(error);
}

#define ENTRY(symbol, row, has_own_default_stream)                                                                     \
    EXPORT cuda_error symbol(WORDS(word)) {                                                                            \
        return forward(WORDS(), &(row), has_own_default_stream, __builtin_return_address(0));                          \
    }
#define ROW(name, symbol, twin, since, needs, function)                                                                \
    extern any_call function_##symbol __asm__(#function);                                                              \
    EXPORT any_call symbol, twin;                                                                                      \
    static const struct row row_##symbol = {#name, since, needs, function_##symbol, {symbol, twin}};                   \
    ENTRY(symbol, row_##symbol, false)
#define CALL(name, suffix, ...) ROW(name, name##suffix, name##suffix, __VA_ARGS__)
#define STREAM_CALL(name, suffix, twin, ...)                                                                           \
    ROW(name, name##suffix, name##suffix##twin, __VA_ARGS__) ENTRY(name##suffix##twin, row_##name##suffix, true)
#include "frontend-cuda/driver/calls.def"
#undef CALL
#undef STREAM_CALL

static cuda_error refuse(const char *call, const char *feature) {
    cuda_error runtime_error = this_thread.last_error, error = refuse_call(call, feature);
    this_thread.last_error = runtime_error;
    return error;
}

#define MISSING(symbol)                                                                                                \
    EXPORT cuda_error symbol(void) { return refuse(#symbol, FEATURE); }
#include "frontend-cuda/driver/unsupported.def"
#undef MISSING

static const struct row *const rows[] = {
#define CALL(name, suffix, ...) &row_##name##suffix,
#define STREAM_CALL CALL
#include "frontend-cuda/driver/calls.def"
};

static const struct refusal {
    const char *symbol;
    cuda_error (*entry_point)(void);
} refusals[] = {
#define MISSING(symbol) {#symbol, symbol},
#include "frontend-cuda/driver/unsupported.def"
};

enum search_result { FOUND, NO_SUCH_NAME, VERSION_TOO_OLD };
enum { WANTS_LEGACY_STREAM = 1, WANTS_OWN_STREAM };

// The form of the call that was the newest in that version.
static enum search_result search(const char *name, int version, bool has_own_default_stream, void **address) {
    const struct row *newest = NULL;
    enum search_result result = NO_SUCH_NAME;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (strcmp(rows[i]->name, name) != 0) continue;
        result = VERSION_TOO_OLD;
        if (rows[i]->since <= version && (!newest || rows[i]->since > newest->since)) newest = rows[i];
    }
    *address = newest ? (void *)newest->entry_points[has_own_default_stream] : NULL;
    for (size_t i = 0; !*address && i < COUNT_OF(refusals); i++)
        if (strcmp(refusals[i].symbol, name) == 0) *address = (void *)refusals[i].entry_point;
    return *address ? FOUND : result;
}

DRIVER(cuGetProcAddress_v2, const char *name, void **address, int version, uint64_t flags, enum search_result *result) {
    REQUIRE_POINTER(name);
    REQUIRE_POINTER(address);
    REQUIRE(flags <= WANTS_OWN_STREAM, "the flags %#" PRIx64 " are not valid", flags);
    // Those who build with a later release of this major version get the forms of ours, as from a later driver.
    REQUIRE(version / 1000 <= VERSION_13 / 1000, "version %d is newer than the driver's, %d", version, VERSION_13);
    bool has_own_default_stream = flags ? flags == WANTS_OWN_STREAM : this_thread.has_own_default_stream;
    enum search_result found = search(name, version, has_own_default_stream, address);
    if (result) *result = found;
    return CUDA_OK;
}

DRIVER(cuGetProcAddress, const char *name, void **address, int version, uint64_t flags) {
    TRY(driver_cuGetProcAddress_v2(name, address, version, flags, NULL));
    return *address ? CUDA_OK : CUDA_SYMBOL_NOT_FOUND;
}

API(cudaGetDriverEntryPointByVersion, const char *name, void **address, int version, uint64_t flags,
    enum search_result *result) {
    LOCK(NEEDS_LOCK);
    return driver_cuGetProcAddress_v2(name, address, version, flags, result);
}
PER_THREAD(cudaGetDriverEntryPointByVersion, _ptsz, const char *, void **, int, uint64_t, enum search_result *);

API_12(cudaGetDriverEntryPoint, const char *name, void **address, uint64_t flags, enum search_result *result) {
    return api_cudaGetDriverEntryPointByVersion(name, address, VERSION_12, flags, result);
}
PER_THREAD_12(cudaGetDriverEntryPoint, const char *, void **, uint64_t, enum search_result *);

API_13(cudaGetDriverEntryPoint, const char *name, void **address, uint64_t flags, enum search_result *result) {
    return api_cudaGetDriverEntryPointByVersion(name, address, VERSION_13, flags, result);
}
PER_THREAD_13(cudaGetDriverEntryPoint, const char *, void **, uint64_t, enum search_result *);

// The way into the driver's private interfaces, by which NVIDIA's own runtime and libraries give themselves away.
DRIVER(cuGetExportTable, const void **table, const uint8_t *id) {
    // NVRTC and nvJitLink ask for the driver's cache of compiled code, and do without.
    static const uint8_t compiler_cache[] = {0xda, 0x91};
    REQUIRE_POINTER(table);
    REQUIRE_POINTER(id);
    *table = NULL;
    if (!memcmp(id, compiler_cache, sizeof compiler_cache)) return CUDA_NOT_SUPPORTED;
    if (!strstr(getenv("LD_PRELOAD") ?: "", "cudart"))
        return fail(CUDA_NOT_SUPPORTED,
                    "%s holds NVIDIA's own runtime or library, which needs a private interface of NVIDIA's driver. "
                    "twinwarp can take over a static runtime only before that starts: use `twinwarp run`, put "
                    "twinwarp's libcudart.so in LD_PRELOAD, or link with nvcc -cudart shared",
                    file_at(this_thread.driver_caller));
    const char *advice = advice_on_package(file_at(this_thread.driver_caller), NEEDS_PRIVATE_INTERFACE);
    if (advice) return fail(CUDA_NOT_SUPPORTED, "%s", advice);
    return fail(CUDA_NOT_SUPPORTED,
                "%s asks for a private interface of NVIDIA's driver, which twinwarp does not implement. If it is a "
                "stripped build with the static CUDA runtime, link it with nvcc -cudart shared, or do not strip it "
                "(strip -g is harmless). If it is or contains one of NVIDIA's closed libraries, that cannot be "
                "simulated: docs/ecosystem.md lists those that twinwarp stands in for, which must be linked "
                "dynamically or not be stripped",
                file_at(this_thread.driver_caller));
}
