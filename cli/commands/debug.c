// `twinwarp debug` is `run` with the debugger asked for. The prompt itself is in device/observers/debug/.
#include "cli/command.h"

#include "device/config/text_file.h"
#include "device/observers/debug/debugger.h"

enum { OPTION_COMMAND };

static int debug(const struct arguments *arguments) {
    const char *file = arguments->values[OPTION_COMMAND];
    struct reason why;
    char *text = file ? read_text_file(file, "file of commands", &why) : NULL;
    if (file && !text) {
        say_error("%s", why.text);
        return EXIT_USAGE;
    }
    char *path = file ? absolute_path(file) : NULL;
    setenv(DEBUG_VARIABLE, path ?: "-", true);
    setenv(setting_forms[SETTING_MODE].variable, "functional", false);
    free(path);
    free(text);
    return run_command.run(arguments);
}

const struct cli_command debug_command = {
    .name = "debug",
    .summary = "run a program, and stop in its kernels at a prompt like gdb's",
    .operands = "[--] PROGRAM [ARG]...",
    .details =
        "Runs a program as `run` does, in functional mode unless --mode says otherwise. The prompt comes when\n"
        "the program first uses a GPU, and at each breakpoint, fault and finding; `help` there lists the commands.",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .runs_program = true,
    .settings = ALL_SETTINGS,
    .options = {[OPTION_COMMAND] = {"command", "FILE", "take commands from this file first"}},
    .short_forms = {[OPTION_COMMAND] = "-x"},
    .run = debug,
};
