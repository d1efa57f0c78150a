#include "cli/command.h"

#include "device/config/config_file.h"

static int print_config(const struct arguments *arguments) {
    if (arguments->operand_count && arguments->given >> SETTING_GPU & 1)
        append_to_setting(SETTING_GPU, arguments->operands[0]);
    else if (arguments->operand_count)
        setenv(setting_forms[SETTING_GPU].variable, arguments->operands[0], true);
    struct settings settings;
    read_settings_or_exit(&settings);
    size_t count = settings.gpus.count;
    if (count == 1) gpgpu_job_print(settings.jobs.items, stdout);
    if (count == 1)
        config_print(settings.gpus.items, stdout);
    else
        say_error("a configuration describes one GPU, but %zu are named; give one", count);
    settings_free(&settings);
    return count == 1 ? EXIT_SUCCESS : EXIT_USAGE;
}

const struct cli_command config_command = {
    .name = "config",
    .summary = "print every key of a configuration, with its value, unit and meaning",
    .operands = "[NAME|FILE]",
    .details = "Checks a GPU's configuration and prints every key with its value, unit and meaning.\n"
               "The output is itself a file for --gpu, so this also converts a gpgpusim.config.",
    .most_operands = 1,
    .settings = GPU_SETTINGS,
    .run = print_config,
};
