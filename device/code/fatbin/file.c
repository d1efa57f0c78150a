// The modules of a file on disk. A loaded program points at its containers; in a file they are found by section.
#include "device/code/fatbin/fatbin.h"

#include <errno.h>
#include <string.h>

typedef ARRAY(struct bytes) container_list;

static bool split_section(struct bytes section, container_list *containers, struct reason *why) {
    for (size_t offset = 0; offset < section.size;) {
        if (!section.data[offset]) {
            offset++;
            continue;
        }
        size_t size = fatbin_size(bytes_part(section, offset, section.size - offset));
        if (!size) return because(why, "a fat binary in it is cut short or of an unknown format");
        array_push(containers, bytes_part(section, offset, size));
        offset += size;
    }
    return true;
}

// A module without PTX is passed over, and `why` keeps the advice.
static enum fatbin_status add_module(struct bytes linked, container_list objects, struct target target,
                                     struct device_modules *modules, struct reason *why) {
    struct device_code code;
    enum fatbin_status status = fatbin_read(linked, objects.items, objects.count, target, &code, why);
    if (status == FATBIN_OK) array_push(modules, code);
    return status == FATBIN_NO_PTX ? FATBIN_OK : status;
}

enum fatbin_status fatbin_read_elf(struct bytes file, struct target target, struct device_modules *modules,
                                   struct reason *why) {
    *modules = (struct device_modules){0};
    struct elf elf;
    if (!elf_open(&elf, file)) {
        because(why, "it is not a 64-bit ELF file");
        return FATBIN_DAMAGED;
    }
    because(why, "it holds no CUDA device code");

    container_list whole = {0}, relocatable = {0};
    bool intact = split_section(elf_section(&elf, ".nv_fatbin"), &whole, why) &&
                  split_section(elf_section(&elf, "__nv_relfatbin"), &relocatable, why);
    enum fatbin_status status = intact ? FATBIN_OK : FATBIN_DAMAGED;
    for (size_t i = 0; !status && i < whole.count; i++)
        status = add_module(whole.items[i], (container_list){0}, target, modules, why);
    // The cubin that -rdc has linked would repeat the objects.
    for (size_t i = modules->count; relocatable.count && i--;) {
        if (!modules->items[i].is_kept_by_cubin) continue;
        device_code_free(&modules->items[i]);
        array_erase(modules, &modules->items[i]);
    }
    if (!status && relocatable.count) status = add_module((struct bytes){0}, relocatable, target, modules, why);
    array_free(&whole);
    array_free(&relocatable);
    if (status) device_modules_free(modules);
    return status ?: modules->count ? FATBIN_OK : FATBIN_NO_PTX;
}

bool fatbin_read_file(const char *path, struct target target, struct device_modules *modules, struct reason *why) {
    *modules = (struct device_modules){0};
    struct bytes file = map_file(path);
    if (!file.data) return because(why, "it cannot be read: %s", strerror(errno));
    bool found = fatbin_read_elf(file, target, modules, why) == FATBIN_OK;
    unmap_file(file);
    return found;
}

void device_modules_free(struct device_modules *modules) {
    array_each (code, modules) device_code_free(code);
    array_free(modules);
}
