#include "device/code/installed_ptxas.h"

#include "base/hash.h"
#include "base/host/disk_cache.h"
#include "base/host/programs.h"
#include "base/host/write_signals.h"

#include <ctype.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_SECONDS = 300 };

static const struct disk_cache answers = {"ptxas", 16 << 20};

// As the cache keeps it. No registers means that ptxas refused the kernel.
struct answer {
    uint32_t registers, frame_bytes;
};

typedef ARRAY(char *) words;

static words command_line(char *path, const struct ir_module *module, size_t kernel, const struct gpu_config *config) {
    struct ir_register_options options = ir_module_register_options(module);
    words line = {0};
    array_push(&line, path);
    array_push(&line, must_format("-arch=sm_%u%u%s", config->gpu_compute_major, config->gpu_compute_minor,
                                  options.is_for_one_architecture ? "a" : ""));
    array_push(&line, must_format("--entry=%s", ir_module_kernel_name(module, kernel)));
    if (options.max_registers) array_push(&line, must_format("--maxrregcount=%u", options.max_registers));
    if (options.max_block_threads) array_push(&line, must_format("--maxntid=%u", options.max_block_threads));
    if (options.min_blocks) array_push(&line, must_format("--minnctapersm=%u", options.min_blocks));
    if (options.overrides_directives) array_push(&line, must_strdup("--override-directive-values"));
    if (options.is_unoptimised) array_push(&line, must_strdup("-O0"));
    static const char *const rest[] = {"--verbose", "--disable-warnings", "--output-file=/dev/null", "/dev/stdin"};
    for (size_t i = 0; i < COUNT_OF(rest); i++) array_push(&line, must_strdup(rest[i]));
    return line;
}

static uint64_t hash_of(const words *line, struct ir_text ptx) {
    struct stat program = {0};
    stat(line->items[0], &program);
    uint64_t hash = hash_word(program.st_size, program.st_mtime);
    array_each (word, line) hash = hash_bytes(hash, *word, strlen(*word));
    return hash_bytes(hash, ptx.text, ptx.length);
}

// The number before the first `unit` in the report. A kernel's figures come before those of its functions.
static uint32_t figure(const char *report, const char *unit) {
    const char *at = strstr(report, unit);
    if (!at) return 0;
    while (at > report && isdigit((unsigned char)at[-1])) at--;
    return strtoul(at, NULL, 10);
}

// Returns whether it ran to its end.
static bool assemble(const words *line, struct ir_text ptx, struct answer *answer) {
    WITHOUT_WRITE_SIGNALS;
    struct helper ptxas = {line->items, memfd_create("ptx", MFD_CLOEXEC), -1, MOST_SECONDS};
    if (ptxas.input < 0) return false;
    char *report = NULL;
    size_t size;
    FILE *log = open_memstream(&report, &size);
    bool is_written = write(ptxas.input, ptx.text, ptx.length) == (ssize_t)ptx.length;
    bool has_run = is_written && !run_helper(&ptxas, log).start_error;
    fclose(log);
    close(ptxas.input);
    *answer = (struct answer){figure(report, " registers, "), figure(report, " bytes stack frame")};
    free(report);
    return has_run;
}

static bool recall(uint64_t hash, struct answer *answer) {
    int file = disk_cache_open(answers, hash);
    if (file < 0) return false;
    bool is_whole = read(file, answer, sizeof *answer) == sizeof *answer;
    close(file);
    return is_whole && answer->registers <= UINT8_MAX;
}

struct tw_usage ask_installed_ptxas(const struct ir_module *module, struct ir_text ptx, size_t kernel,
                                    const struct gpu_config *config) {
    const char *chosen = getenv("TWINWARP_PTXAS");
    if (chosen && !strcmp(chosen, "off")) return (struct tw_usage){0};
    char *path = find_program("ptxas");
    if (!path) return (struct tw_usage){0};
    words line = command_line(path, module, kernel, config);
    uint64_t hash = hash_of(&line, ptx);
    array_push(&line, NULL);
    struct answer answer = {0};
    if (!recall(hash, &answer) && assemble(&line, ptx, &answer))
        disk_cache_store(answers, hash, &answer, sizeof answer);
    array_each (word, &line) free(*word);
    array_free(&line);
    return (struct tw_usage){.source = answer.registers ? TW_USAGE_FROM_PTXAS : TW_USAGE_ESTIMATED,
                             .registers = answer.registers,
                             .frame_bytes = answer.frame_bytes};
}
