#include "cli/command.h"

#include "device/code/fatbin/fatbin.h"
#include "device/code/kernel_name.h"
#include "device/code/module.h"
#include "device/config/text.h"

#include <elf.h>
#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OPTION_KERNEL };

struct listing {
    const char *path;
    regex_t filter;
    size_t kernels, chosen;
    bool failed;
};

static void print_kernel(struct listing *listing, struct tw_module *module, const char *name) {
    char *shown = kernel_display_name(name);
    listing->kernels++;
    if (matches(&listing->filter, shown) || matches(&listing->filter, name)) {
        struct tw_kernel *kernel = NULL;
        struct reason why;
        if (listing->chosen++) putchar('\n');
        if (tw_module_kernel(module, name, &kernel, &why) == TW_OK) {
            tw_kernel_print(kernel, stdout);
        } else {
            say_error("%s: %s", shown, why.text);
            listing->failed = true;
        }
    }
    free(shown);
}

static void print_module(struct listing *listing, const struct tw_ptx *units, size_t count,
                         const struct tw_usages *usages) {
    struct tw_module *module = NULL;
    struct reason why;
    if (tw_module_load(tw_gpu_at(0), units, count, &module, &why) != TW_OK) {
        say_error("%s", why.text);
        listing->failed = true;
        return;
    }
    tw_module_declare(module, usages);
    for (size_t i = 0; i < tw_module_kernel_count(module); i++)
        print_kernel(listing, module, tw_module_kernel_name(module, i));
    tw_module_unload(module);
}

static bool print_binary(struct listing *listing, struct bytes file, struct reason *why) {
    const struct gpu_config *config = tw_gpu_config(tw_gpu_at(0));
    struct device_modules modules = {0};
    struct target target = target_for(config->gpu_compute_major * 10 + config->gpu_compute_minor);
    if (fatbin_read_elf(file, target, &modules, why) != FATBIN_OK) return false;
    array_each (code, &modules) {
        struct tw_ptx *units = NEW_ARRAY(struct tw_ptx, code->units.count);
        for (size_t i = 0; i < code->units.count; i++)
            units[i] = (struct tw_ptx){code->units.items[i].text, code->units.items[i].length, listing->path};
        print_module(listing, units, code->units.count, &code->usages);
        free(units);
    }
    device_modules_free(&modules);
    return true;
}

// The file holds PTX or a CUDA binary.
static bool print_file(struct listing *listing, FILE *file, struct reason *why) {
    struct stat status;
    if (fstat(fileno(file), &status) || !S_ISREG(status.st_mode)) return because(why, "is not a regular file");
    size_t size = status.st_size;
    if (!size) return because(why, "is empty");
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    if (data == MAP_FAILED) return because(why, "%m");
    bool ok = true;
    if (size >= SELFMAG && !memcmp(data, ELFMAG, SELFMAG))
        ok = print_binary(listing, (struct bytes){data, size}, why);
    else if (ends_with(listing->path, ".ptx") || memmem(data, size, ".version", strlen(".version")))
        print_module(listing, &(struct tw_ptx){data, size, listing->path}, 1, &(struct tw_usages){0});
    else
        ok = because(why, "is not PTX, a .cl file or a CUDA binary; for CUDA source, first use `nvcc -ptx`");
    munmap(data, size);
    return ok;
}

// The compiler prints its own messages.
static bool compile_opencl(const char *path, FILE *ptx, struct reason *why) {
    char *compiler = must_format("%s/twinwarp-clc", library_folder());
    // As when the driver starts it: what the user preloads, such as a sanitizer, is not meant for the compiler.
    unsetenv("LD_PRELOAD");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(ptx), STDOUT_FILENO);
    pid_t child = 0;
    errno = posix_spawn(&child, compiler, &actions, NULL, (char *[]){compiler, "--ptx", (char *)path, NULL}, environ);
    bool started = !errno || because(why, "cannot start the OpenCL compiler %s: %m", compiler);
    posix_spawn_file_actions_destroy(&actions);
    free(compiler);
    int status = 0;
    return started && ((waitpid(child, &status, 0) == child && !status) || because(why, "does not compile"));
}

static bool print_path(struct listing *listing, struct reason *why) {
    if (access(listing->path, R_OK)) return because(why, "%m");
    bool is_opencl = ends_with(listing->path, ".cl");
    FILE *file = is_opencl ? tmpfile() : fopen(listing->path, "re");
    if (!file) return because(why, "%m");
    bool ok = (!is_opencl || compile_opencl(listing->path, file, why)) && print_file(listing, file, why);
    fclose(file);
    return ok;
}

static int print_ir(const struct arguments *arguments) {
    struct listing listing = {.path = arguments->operands[0]};
    const char *filter = arguments->values[OPTION_KERNEL];
    if (!tw_gpu_count()) return EXIT_USAGE;
    compile_or_exit(&listing.filter, "kernel", filter);
    struct reason why;
    bool read = print_path(&listing, &why);
    regfree(&listing.filter);
    if (!read)
        say_error("%s: %s", listing.path, why.text);
    else if (listing.kernels && !listing.chosen)
        say_error("none of the %zu kernels of %s matches '%s'", listing.kernels, listing.path, filter);
    else if (!listing.kernels && !listing.failed)
        say_error("%s has no kernel", listing.path);
    return read && listing.chosen && !listing.failed ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct cli_command ir_command = {
    .name = "ir",
    .summary = "print the IR that the simulator runs for a .ptx or .cl file or a CUDA binary",
    .operands = "FILE",
    .details = "Prints each kernel of a .ptx file, a .cl file or a CUDA binary as the simulator runs it: in its IR,\n"
               "after lowering.",
    .least_operands = 1,
    .most_operands = 1,
    .settings = GPU_SETTINGS,
    .options = {[OPTION_KERNEL] = {"kernel", "REGEX", "only the kernels whose names match"}},
    .run = print_ir,
};
