#include "cli/command.h"

#include "device/config/config_file.h"

#include <string.h>

// The one that tests/ has recordings of.
#define VALIDATED_PRESET "h100"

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
               strcmp(preset->name, VALIDATED_PRESET) ? "not validated" : "validated on hardware",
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
