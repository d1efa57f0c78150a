// Code that a program loads at run time.
#include "device/code/fatbin/parts.h"

#include <string.h>

static bool starts_with(struct bytes data, const char *start) {
    return data.size >= strlen(start) && memcmp(data.data, start, strlen(start)) == 0;
}

struct bytes image_at(const void *start) {
    // No magic number has a NUL in it, so this much can be read of any image.
    struct bytes magic = {start, strnlen(start, SELFMAG)}, most = {start, FATBIN_MAX_BYTES};
    struct elf elf;
    size_t size = is_fatbin(magic)              ? fatbin_size(most)
                  : !starts_with(magic, ELFMAG) ? strnlen(start, FATBIN_MAX_BYTES) + 1
                  : elf_open(&elf, most)        ? elf_size(&elf)
                                                : SELFMAG;
    return bytes_part(most, 0, size);
}

// What follows "sm_" in the first line that starts with .target, or "".
static const char *ptx_target(const char *text) {
    for (const char *at = text; (at = strstr(at, ".target")); at++) {
        const char *start = at, *name = at + strlen(".target");
        while (start > text && (start[-1] == ' ' || start[-1] == '\t')) start--;
        name += strspn(name, " \t");
        if ((start == text || start[-1] == '\n') && !strncmp(name, "sm_", strlen("sm_"))) return name + strlen("sm_");
    }
    return "";
}

// Code for a target such as sm_90a has instructions that no other GPU has, whether older or newer.
static bool is_only_for_another(const char *text, unsigned gpu, struct reason *why) {
    char *suffix;
    unsigned architecture = strtoul(ptx_target(text), &suffix, 10);
    if (*suffix != 'a' || architecture == gpu) return false;
    because(
        why,
        "it is only for sm_%ua, so a GPU of sm_%u cannot run it; compile it for sm_%u, or choose that GPU with --gpu",
        architecture, gpu, gpu);
    return true;
}

// Programs offer code for one GPU after another until some loads, so what is too new must fail as on hardware.
static bool is_too_new(unsigned architecture, const char *kind, unsigned gpu, struct reason *why) {
    if (architecture <= MAX(gpu, NEWEST_IMPLEMENTED_ARCHITECTURE)) return false;
    because(why, "it is %s for sm_%u, which a GPU of sm_%u cannot run; compile it for sm_%u", kind, architecture, gpu,
            gpu);
    return true;
}

static enum fatbin_status read_text(struct bytes image, struct target target, struct device_code *code,
                                    struct reason *why) {
    const char *text = (const char *)image.data, *end = text + (text ? strnlen(text, image.size) : 0);
    if (text == end || !memmem(text, end - text, ".version", strlen(".version"))) {
        because(why, "it is neither PTX, which starts with .version, nor a cubin nor a fat binary");
        return FATBIN_DAMAGED;
    }
    bool is_linked = *text == IMAGE_UNIT_SEPARATOR;
    enum fatbin_status status = FATBIN_OK;
    for (text += is_linked; !status && text < end;) {
        const char *next = memchr(text, IMAGE_UNIT_SEPARATOR, end - text) ?: end;
        add_unit(code, memcpy(must_calloc(next - text + 1, 1), text, next - text));
        text = next + 1;
        if (is_linked) continue;
        const char *unit = array_last(&code->units).text;
        unsigned architecture = strtoul(ptx_target(unit), NULL, 10);
        if (architecture > target.architecture) code->foreign_architecture = architecture;
        status = is_too_new(architecture, "PTX", target.architecture, why) ||
                         is_only_for_another(unit, target.architecture, why)
                     ? FATBIN_NEWER_PTX
                     : compile_just_in_time(code, target, why);
    }
    return status;
}

static enum fatbin_status read_cubin(struct cubin *cubin, unsigned gpu, struct device_code *code, struct reason *why) {
    if (is_too_new(cubin->architecture, "a cubin", gpu, why)) return FATBIN_NO_PTX;
    if (!cubin_read_ptx(cubin, code)) {
        because(why,
                "it is a cubin with no PTX, which twinwarp needs; load PTX (nvcc -ptx) or a fat binary (nvcc -fatbin "
                "-arch=sm_%u), or have the cubin keep its PTX: with -lineinfo for nvcc, NVRTC and ptxas, or with "
                "-gline-tables-only for clang, as in OpenMP offload. `twinwarp run` adds -lineinfo to what is compiled "
                "under it, so empty any cache of kernels from other runs",
                gpu);
        return FATBIN_NO_PTX;
    }
    if (is_only_for_another(array_last(&code->units).text, gpu, why)) return FATBIN_NO_PTX;
    if (!runs_cubins_of(gpu, cubin->architecture)) {
        code->foreign_architecture = cubin->architecture;
        return FATBIN_OK;
    }
    struct bytes file = cubin->elf.file;
    code->cubin = memcpy(must_calloc(file.size, 1), file.data, file.size);
    code->cubin_architecture = cubin->architecture;
    cubin_open(cubin, (struct bytes){code->cubin, file.size});
    cubin_read_usages(cubin, &code->usages);
    return FATBIN_OK;
}

static enum fatbin_status read_host_object(struct bytes image, struct target target, struct device_code *code,
                                           struct reason *why) {
    struct device_modules modules;
    enum fatbin_status status = fatbin_read_elf(image, target, &modules, why);
    array_each (module, &modules) {
        array_each (unit, &module->units) add_unit(code, must_strdup(unit->text));
        code->stand_in_architecture = MAX(code->stand_in_architecture, module->stand_in_architecture);
        code->foreign_architecture = MAX(code->foreign_architecture, module->foreign_architecture);
    }
    device_modules_free(&modules);
    return status;
}

static enum fatbin_status read_elf(struct bytes image, struct target target, struct device_code *code,
                                   struct reason *why) {
    struct cubin cubin;
    if (!elf_open(&cubin.elf, image) || !cubin.elf.section_names.data) {
        because(why, "it is an ELF file that is cut short, damaged or not of 64 bits");
        return FATBIN_DAMAGED;
    }
    return cubin_open(&cubin, image) ? read_cubin(&cubin, target.architecture, code, why)
                                     : read_host_object(image, target, code, why);
}

enum fatbin_status image_read(struct bytes image, struct target target, struct device_code *code, struct reason *why) {
    *code = (struct device_code){0};
    if (image.size > FATBIN_MAX_BYTES) {
        because(why, "it is larger than the limit of %u MiB; split it", (unsigned)(FATBIN_MAX_BYTES >> 20));
        return FATBIN_DAMAGED;
    }
    enum fatbin_status status = is_fatbin(image)             ? fatbin_read(image, NULL, 0, target, code, why)
                                : starts_with(image, ELFMAG) ? read_elf(image, target, code, why)
                                                             : read_text(image, target, code, why);
    if (status != FATBIN_OK) device_code_free(code);
    return status;
}
