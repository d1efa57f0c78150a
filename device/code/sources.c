#include "device/code/sources.h"

#include "base/hash.h"
#include "base/host/disk_cache.h"
#include "device/code/kernel.h"

#include <stdatomic.h>
#include <unistd.h>

// A kept text's name is this, its hash, a slash, and the name that it was given.
#define FOLDER "/twinwarp-source/"
enum { HASH_DIGITS = 16, PREFIX_LENGTH = sizeof FOLDER + HASH_DIGITS };

static const struct disk_cache cache = {"sources", 256 << 20};

// Those that the disk would not take.
static struct held_text {
    struct held_text *earlier;
    uint64_t hash;
    char *text;
} * _Atomic held;

void tw_kernel_declare_types(struct tw_kernel *kernel, const char *const *types) { kernel->declared_types = types; }

static FILE *open_text(uint64_t hash) {
    for (const struct held_text *one = held; one; one = one->earlier)
        if (one->hash == hash) return fmemopen(one->text, strlen(one->text), "r");
    int file = disk_cache_open(cache, hash);
    return file < 0 ? NULL : fdopen(file, "r");
}

static bool is_kept(uint64_t hash) {
    FILE *text = open_text(hash);
    if (text) fclose(text);
    return text;
}

char *tw_keep_source(const char *name, const char *text) {
    uint64_t hash = hash_bytes(0, text, strlen(text));
    if (!is_kept(hash)) disk_cache_store(cache, hash, text, strlen(text));
    if (!is_kept(hash)) {
        struct held_text *one = NEW(struct held_text);
        *one = (struct held_text){held, hash, must_strdup(text)};
        while (!atomic_compare_exchange_weak(&held, &one->earlier, one)) continue;
    }
    return must_format(FOLDER "%0*lx/%s", HASH_DIGITS, hash, name);
}

static bool is_kept_name(const char *name) {
    return !strncmp(name, FOLDER, strlen(FOLDER)) && strspn(name + strlen(FOLDER), "0123456789abcdef") == HASH_DIGITS &&
           name[PREFIX_LENGTH - 1] == '/';
}

void tw_restore_source_names(char *message) {
    char *end = message;
    for (const char *at = message; *at;)
        if (is_kept_name(at))
            at += PREFIX_LENGTH;
        else
            *end++ = *at++;
    *end = 0;
}

FILE *open_kept_source(const char *name) {
    return is_kept_name(name) ? open_text(strtoull(name + strlen(FOLDER), NULL, 16)) : NULL;
}
