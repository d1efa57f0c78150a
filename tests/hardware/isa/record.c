// Runs every form on a real GPU, through the driver's PTX compiler, and prints the recording.
//   isa-record [DUMP]   also writes every result to the file DUMP
//   isa-record --ptx    only prints the kernels, for ptxas
#include "tests/hardware/isa/isa.h"

#include <dlfcn.h>
#include <string.h>

enum { FORMS_PER_MODULE = 64 };

static void *driver;

static void *entry_point(const char *name) {
    void *function = dlsym(driver, name);
    if (function) return function;
    fprintf(stderr, "the driver lacks %s\n", name);
    exit(1);
}

static void insist(int status, const char *name, const struct form *form) {
    if (!status) return;
    fprintf(stderr, "%s gave error %d at or after: %s\n", name, status, form->text);
    exit(1);
}

// Takes the function's name, its parameter types in parentheses, and the arguments.
#define CALL(name, types, ...) insist(((int(*) types)entry_point(#name))(__VA_ARGS__), #name, form)

static uint64_t open_gpu(const struct form *form) {
    void *context = NULL;
    uint64_t address = 0;
    CALL(cuInit, (unsigned), 0);
    CALL(cuDevicePrimaryCtxRetain, (void **, int), &context, 0);
    CALL(cuCtxSetCurrent, (void *), context);
    CALL(cuMemAlloc_v2, (uint64_t *, size_t), &address, sizeof(struct table));
    return address;
}

static void run(const struct form *form, void *module, size_t number, uint64_t address, struct table *table) {
    char name[32];
    void *kernel = NULL, *parameters[] = {&address};
    snprintf(name, sizeof name, "k%zu", number);
    fill_sources(form, table);
    CALL(cuModuleGetFunction, (void **, void *, const char *), &kernel, module, name);
    CALL(cuMemcpyHtoD_v2, (uint64_t, void *, size_t), address, table, sizeof *table);
    CALL(cuLaunchKernel, (void *, int, int, int, int, int, int, int, void *, void **, void **), kernel,
         CASES / BLOCK_THREADS, 1, 1, BLOCK_THREADS, 1, 1, 0, NULL, parameters, NULL);
    CALL(cuMemcpyDtoH_v2, (void *, uint64_t, size_t), table->results, address, sizeof table->results);
}

static void record(const form_list *forms, FILE *dump) {
    static struct table table;
    uint64_t address = open_gpu(forms->items);
    void *module = NULL;
    for (size_t i = 0; i < forms->count; i++) {
        const struct form *form = &forms->items[i];
        if (i % FORMS_PER_MODULE == 0) {
            char *ptx = module_for(form, MIN(FORMS_PER_MODULE, forms->count - i));
            CALL(cuModuleLoadData, (void **, const void *), &module, ptx);
            free(ptx);
        }
        run(form, module, i % FORMS_PER_MODULE, address, &table);
        write_answer(stdout, form, &table);
        if (dump) write_dump(dump, form, &table);
    }
}

int main(int argc, char **argv) {
    static form_list forms;
    forms = list_forms();
    if (argc > 1 && !strcmp(argv[1], "--ptx")) {
        char *ptx = module_for(forms.items, forms.count);
        fputs(ptx, stdout);
        free(ptx);
        return 0;
    }
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver) {
        fprintf(stderr, "recording needs an NVIDIA GPU and its driver: %s\n", dlerror());
        return 1;
    }
    FILE *dump = argc > 1 ? fopen(argv[1], "wb") : NULL;
    if (argc > 1 && !dump) {
        perror(argv[1]);
        return 1;
    }
    record(&forms, dump);
    return dump && fclose(dump);
}
