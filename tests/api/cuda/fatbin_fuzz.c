// A libFuzzer target: each input is read as a fat binary, as an image and as an executable. docs/cuda.md says how to
// run it.
#include "device/code/fatbin/fatbin.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bytes input = {data, size};
    struct target target = {.architecture = 90};
    struct reason why;
    struct device_code code;
    if (fatbin_read(input, &input, 1, target, &code, &why) == FATBIN_OK) device_code_free(&code);
    if (image_read(input, target, &code, &why) == FATBIN_OK) device_code_free(&code);
    struct device_modules modules;
    if (fatbin_read_elf(input, target, &modules, &why) == FATBIN_OK) device_modules_free(&modules);
    return 0;
}
