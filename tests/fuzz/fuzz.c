// FUZZ_PARSER chooses the parser. Given `--seeds FILE...`, the program only checks that it accepts those files. Any
// other command line is libFuzzer's, in a build that has it.
#include "tests/fuzz/fuzz.h"

#include "base/diag.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerRunDriver(int *count, char ***words, int (*try_input)(const uint8_t *, size_t));

static char input_name[] = "input", scratch[] = P_tmpdir "/twinwarp-fuzz-XXXXXX";
static int first_folder, scratch_folder;
static parser *chosen;

void add_parser(const char *name, parser *read) {
    if (!strcmp(name, getenv("FUZZ_PARSER") ?: "")) chosen = read;
}

char *as_file(const struct input_file *input) {
    FILE *file = fopen(input_name, "wb");
    if (!file || fwrite(input->bytes, 1, input->size, file) != input->size || fclose(file)) abort();
    return input_name;
}

bool names_a_path(const struct input_file *input) {
    return memchr(input->bytes, '/', input->size) || memmem(input->bytes, input->size, "..", 2);
}

line_list lines_of(const struct input_file *input) {
    line_list lines = {0};
    char *rest = NULL;
    for (char *line = strtok_r(input->text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        array_push(&lines, line);
    array_push(&lines, NULL);
    return lines;
}

static bool accepts(const uint8_t *bytes, size_t size) {
    struct input_file input = {bytes, size, memcpy(must_calloc(size + 1, 1), bytes, size)};
    if (fchdir(scratch_folder)) abort();
    bool is_accepted = chosen(&input);
    unlinkat(scratch_folder, input_name, 0);
    if (fchdir(first_folder)) abort();
    free(input.text);
    return is_accepted;
}

static bool accepts_seed(const char *path) {
    static uint8_t bytes[1 << 16];
    FILE *file = fopen(path, "rb");
    size_t size = file ? fread(bytes, 1, sizeof bytes, file) : 0;
    if (file) fclose(file);
    if (size && accepts(bytes, size)) return true;
    say_error("the seed %s is refused, so it leads the fuzzer nowhere", path);
    return false;
}

static void remove_scratch(void) { rmdir(scratch); }

__attribute__((unused)) static int try_input(const uint8_t *bytes, size_t size) {
    accepts(bytes, size);
    return 0;
}

int main(int count, char **words) {
    if (!chosen || !mkdtemp(scratch) || atexit(remove_scratch)) {
        say_error("FUZZ_PARSER must name one of this program's parsers, and " P_tmpdir " must be writable");
        return EXIT_FAILURE;
    }
    first_folder = open(".", O_PATH | O_CLOEXEC);
    scratch_folder = open(scratch, O_PATH | O_CLOEXEC);
#ifdef HAS_LIBFUZZER
    if (count < 2 || strcmp(words[1], "--seeds") != 0) return LLVMFuzzerRunDriver(&count, &words, try_input);
#endif
    bool is_sound = count > 2;
    for (int i = 2; i < count; i++) is_sound &= accepts_seed(words[i]);
    return is_sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
