// NVRTC compiles strings, and most programs leave them all one name. So each text gets a #line that gives it a name of
// its own. That name goes wherever the code does: into cubins, through linkers, and into the program's own cache.
#include "frontend-cuda/loading/compiler_calls.h"

#include "base/alloc.h"
#include "device/code/sources.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

// The new name would show through __FILE__, so this stands for that.
#define OWN_FILE "__FILE_0"
#define DEFAULT_NAME "default_program"

typedef int takes_options(void *object, int count, const char *const *options);
typedef int creates_program(void *program, const char *source, const char *name, int header_count,
                            const char *const *headers, const char *const *header_names);
typedef int gives_of_program(void *program, void *result);

static bool keeps_ptx(const char *option) {
    static const char *const flags[] = {"-lineinfo", "--generate-line-info", "-G", "--device-debug", "-g"};
    for (size_t i = 0; option && i < COUNT_OF(flags); i++)
        if (!strcmp(option, flags[i])) return true;
    return false;
}

int call_with_line_info(const struct hook *hook, void **arguments) {
    takes_options *original = (takes_options *)original_named(hook, NULL);
    int count = (int)(intptr_t)arguments[1];
    const char *const *options = arguments[2];
    bool as_given = count < 0 || (count && !options);
    for (int i = 0; !as_given && i < count; i++) as_given = keeps_ptx(options[i]);
    if (as_given) return original(arguments[0], count, options);
    const char **extended = NEW_ARRAY(const char *, count + 1);
    for (int i = 0; i < count; i++) extended[i] = options[i];
    extended[count] = "-lineinfo";
    int result = original(arguments[0], count + 1, extended);
    free(extended);
    return result;
}

static bool is_in_identifier(char letter) { return isalnum((unsigned char)letter) || letter == '_'; }

// The two are equally long.
static void replace_word(char *text, const char *word, const char *other) {
    for (char *at = text; (at = strstr(at, word)); at += strlen(word))
        if ((at == text || !is_in_identifier(at[-1])) && !is_in_identifier(at[strlen(word)]))
            memcpy(at, other, strlen(word));
}

static void print_quoted(FILE *out, const char *text) {
    fputc('"', out);
    for (; *text; text++) fprintf(out, strchr("\"\\\n", *text) ? "\\%03o" : "%c", *text);
    fputc('"', out);
}

static char *with_own_name(const char *text, const char *name, const char *program_name) {
    char *known_name = tw_keep_source(name, text), *marked = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&marked, &length);
    if (strstr(text, "__FILE__")) {
        fputs("#define " OWN_FILE " ", out);
        print_quoted(out, program_name);
        fputc('\n', out);
    }
    fputs("#line 1 ", out);
    print_quoted(out, known_name);
    fprintf(out, "\n%s", text);
    fclose(out);
    replace_word(marked + length - strlen(text), "__FILE__", OWN_FILE);
    free(known_name);
    return marked;
}

// NVRTC judges arguments that are wrong.
int create_with_known_source(const struct hook *hook, void **arguments) {
    creates_program *original = (creates_program *)original_named(hook, NULL);
    const char *source = arguments[1],
               *name = arguments[2], *const *headers = arguments[4], *const *header_names = arguments[5];
    int count = (int)(intptr_t)arguments[3];
    bool is_sound = source && count >= 0 && (!count || (headers && header_names));
    for (int i = 0; is_sound && i < count; i++) is_sound = headers[i] && header_names[i];
    if (!is_sound) return original(arguments[0], source, name, count, headers, header_names);
    const char *program_name = name && *name ? name : DEFAULT_NAME;
    char **texts = NEW_ARRAY(char *, count + 1);
    for (int i = 0; i < count; i++) texts[i] = with_own_name(headers[i], header_names[i], program_name);
    texts[count] = with_own_name(source, program_name, program_name);
    int result =
        original(arguments[0], texts[count], name, count, count ? (const char *const *)texts : headers, header_names);
    for (int i = 0; i <= count; i++) free(texts[i]);
    free((void *)texts);
    return result;
}

// Returns NVRTC's status. The caller frees the log.
static int read_log(const struct hook *hook, void *program, char **log) {
    gives_of_program *get_size = (gives_of_program *)original_named(hook, "nvrtcGetProgramLogSize"),
                     *get_log = (gives_of_program *)original_named(hook, "nvrtcGetProgramLog");
    size_t size = 0;
    int status = get_size(program, &size);
    *log = must_calloc(size + 1, 1);
    if (!status) status = get_log(program, *log);
    tw_restore_source_names(*log);
    replace_word(*log, OWN_FILE, "__FILE__");
    return status;
}

int get_log_as_given(const struct hook *hook, void **arguments) {
    if (!arguments[1]) return ((gives_of_program *)original_named(hook, NULL))(arguments[0], NULL);
    char *log = NULL;
    int status = read_log(hook, arguments[0], &log);
    if (!status) memcpy(arguments[1], log, strlen(log) + 1);
    free(log);
    return status;
}

int get_log_size_as_given(const struct hook *hook, void **arguments) {
    if (!arguments[1]) return ((gives_of_program *)original_named(hook, NULL))(arguments[0], NULL);
    char *log = NULL;
    int status = read_log(hook, arguments[0], &log);
    if (!status) *(size_t *)arguments[1] = strlen(log) + 1;
    free(log);
    return status;
}
