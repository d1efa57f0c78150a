#include "device/output/file_uses.h"

#include "base/array.h"

#include <elf.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 }; // as the kernel's

struct identity {
    dev_t device;
    ino_t inode;             // 0 for what is not a regular file, and cannot become one
    char name[NAME_MAX + 1]; // for a file that is not there, and then the numbers are its folder's
};

struct use {
    struct identity identity;
    const char *role;
    char *path;
    bool is_output;
};

static ARRAY(struct use) uses;

char *absolute_path(const char *path) {
    char *folder = *path == '/' ? NULL : get_current_dir_name();
    char *absolute = folder ? must_format("%s/%s", folder, path) : must_strdup(path);
    free(folder);
    return absolute;
}

char *link_target(const char *path) {
    char *target = must_strdup(path), next[PATH_MAX];
    ssize_t length = 0;
    for (int i = 0; i < MAX_LINKS && (length = readlink(target, next, sizeof next)) > 0; i++) {
        char *link = target;
        target = must_format("%.*s%.*s", *next == '/' ? 0 : (int)(basename(link) - link), link, (int)length, next);
        free(link);
    }
    return target;
}

static struct identity identity_from(const struct stat *status) {
    return (struct identity){.device = status->st_dev, .inode = S_ISREG(status->st_mode) ? status->st_ino : 0};
}

static struct identity identity_of(const char *path) {
    struct stat status;
    if (!stat(path, &status)) return identity_from(&status);
    struct identity identity = {0};
    char *target = link_target(path), *name = basename(target);
    snprintf(identity.name, sizeof identity.name, "%s", name);
    *name = 0;
    if (!stat(*target ? target : ".", &status)) {
        identity.device = status.st_dev;
        identity.inode = status.st_ino;
    }
    free(target);
    return identity;
}

static struct identity identity_of_stream(int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) ? (struct identity){0} : identity_from(&status);
}

static bool are_same(struct identity a, struct identity b) {
    return a.inode && a.inode == b.inode && a.device == b.device && !strcmp(a.name, b.name);
}

bool is_same_file(const char *a, const char *b) { return !strcmp(a, b) || are_same(identity_of(a), identity_of(b)); }

bool names_descriptor(const char *path) {
    static const char *const starts[] = {"/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (!strncmp(path, starts[i], strlen(starts[i]))) return true;
    return false;
}

int stream_named_by(const char *path) {
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO && names_descriptor(path); stream++)
        if (are_same(identity_of(path), identity_of_stream(stream))) return stream;
    return -1;
}

void note_input(const char *role, const char *path) {
    array_push(&uses, {identity_of(path), role, must_strdup(path), false});
}

void note_arguments(char *const *words) {
    for (; *words; words++) {
        const char *sign = strchr(*words, '=');
        note_input("the program's argument", *words);
        if (sign) note_input("the program's argument", sign + 1);
    }
}

char *const *own_command_line(void) {
    static ARRAY(char *) words;
    if (words.count) return words.items;
    FILE *file = fopen("/proc/self/cmdline", "re");
    char *word = NULL;
    for (size_t size = 0; file && getdelim(&word, &size, 0, file) > 0;) array_push(&words, must_strdup(word));
    array_push(&words, NULL);
    free(word);
    if (file) fclose(file);
    return words.items;
}

static const struct use *use_of(struct identity identity) {
    array_each (use, &uses)
        if (are_same(use->identity, identity)) return use;
    return NULL;
}

bool claim_output(const char *option, const char *path, struct reason *why) {
    static const char *const streams[] = {"stdin", "stdout", "stderr"};
    struct identity identity = identity_of(path);
    bool joins_stream = stream_named_by(path) >= 0;
    const struct use *other = use_of(identity);
    if (other && !joins_stream)
        return because(why, "%s %s would overwrite %s%s %s; give it a file of its own", option, path,
                       other->is_output ? "the output of " : "", other->role, other->path);
    for (int stream = 0; stream <= (joins_stream ? STDIN_FILENO : STDERR_FILENO); stream++)
        if (are_same(identity, identity_of_stream(stream)))
            return because(why, "%s %s would overwrite the file that is also %s; give it a file of its own", option,
                           path, streams[stream]);
    array_push(&uses, {identity, option, must_strdup(path), true});
    return true;
}

bool claim_stdout(struct reason *why) {
    const struct use *other = use_of(identity_of_stream(STDOUT_FILENO));
    return !other ||
           because(why, "the output is redirected to %s %s; give it a file of its own", other->role, other->path);
}

bool spares_programs(const char *option, const char *path, struct reason *why) {
    struct stat status;
    FILE *file = !stat(path, &status) && S_ISREG(status.st_mode) && status.st_size ? fopen(path, "re") : NULL;
    if (!file) return true;
    char start[SELFMAG];
    bool found = fread(start, sizeof start, 1, file) && (!memcmp(start, ELFMAG, SELFMAG) || !memcmp(start, "#!", 2));
    fclose(file);
    return !found || because(why, "%s would overwrite the program %s; give it a file of its own", option, path);
}
