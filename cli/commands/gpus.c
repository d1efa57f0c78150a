#include "cli/command.h"

#include "device/config/config_file.h"

#include <string.h>

// Those that tests/ has recordings of.
static bool is_validated(const char *preset) { return !strcmp(preset, "h100") || !strcmp(preset, "h200"); }

static int list_gpus(const struct arguments *arguments __attribute__((unused))) {
    int width = 0;
    for (const struct preset *preset = presets; preset->name; preset++) width = MAX(width, (int)strlen(preset->name));
    for (const struct preset *preset = presets; preset->name; preset++) {
        struct gpu_config config;
        struct reason why;
        if (!config_load(&config, preset->name, &why)) {
            say_error("%s", why.text);
            return EXIT_FAILURE;
        }
        printf("%-*s  %s: %s; %s%s\n", width, preset->name, config.gpu_name, config.gpu_description,
               is_validated(preset->name) ? "validated on hardware" : "not validated",
               strcmp(preset->name, DEFAULT_PRESET) ? "" : " (default)");
    }
    return EXIT_SUCCESS;
}

const struct cli_command gpus_command = {
    .name = "gpus",
    .summary = "list the GPU presets",
    .operands = "",
    .details = "Lists the presets that --gpu accepts. One that is not validated follows public specifications, and\n"
               "its cycles and power are estimates.",
    .run = list_gpus,
};
