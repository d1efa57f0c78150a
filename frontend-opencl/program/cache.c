// The disk cache of builds. An entry is a file that holds its whole key, so a hash that collides is only a miss, and
// that is renamed into place, so parallel runs see all of it or none. A cache that cannot be written is no error.
#include "frontend-opencl/program/compiler.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

// The entries are spread over a few folders, each with its share of the bound, so that a store looks at few files.
enum { DEFAULT_MEGABYTES = 256, MAX_MEGABYTES = 1 << 20, SHARDS = 16 };
#define ENTRY_PREFIX "build-"

static uint64_t shard_bytes(void) {
    return (number_from_environment("TWINWARP_OPENCL_CACHE_MB", DEFAULT_MEGABYTES, MAX_MEGABYTES) << 20) / SHARDS;
}

// NULL if there is no cache.
static char *entry_path(const struct bundle *key) {
    static const char *const roots[][2] = {{"XDG_CACHE_HOME", ""}, {"HOME", "/.cache"}};
    unsigned long hash = crc32_z(0, (const Bytef *)key->bytes.items, key->bytes.count);
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        const char *root = getenv(roots[i][0]);
        if (!root || *root != '/') continue;
        if (!shard_bytes()) break;
        return must_format("%s%s/twinwarp/opencl/%lx/" ENTRY_PREFIX "%08lx", root, roots[i][1], hash % SHARDS, hash);
    }
    return NULL;
}

static bool files_are_unchanged(const struct bundle *reply) {
    bool unchanged = true;
    for (struct part part = {0}; unchanged && bundle_next(reply, &part);) {
        if (strcmp(part.name, PART_PATH) != 0) continue;
        char *fingerprint = fingerprint_path(part.bytes);
        unchanged = fingerprint && bundle_next(reply, &part) && !strcmp(fingerprint, part.bytes);
        free(fingerprint);
    }
    return unchanged;
}

static char *open_entry(const struct bundle *entry, const struct bundle *key, struct bundle *reply) {
    struct part stored_key = bundle_find(entry, "key"), stored_reply = bundle_find(entry, "reply");
    struct part log = bundle_find(entry, "log");
    if (log.name && stored_key.name && stored_key.size == key->bytes.count &&
        !memcmp(stored_key.bytes, key->bytes.items, stored_key.size) &&
        bundle_parse(reply, stored_reply.bytes, stored_reply.size) && files_are_unchanged(reply))
        return must_strdup(log.bytes);
    bundle_free(reply);
    return NULL;
}

char *cache_find(const struct bundle *key, struct bundle *reply) {
    char *path = entry_path(key);
    int file = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    free(path);
    if (file < 0) return NULL;
    struct bundle entry = {0};
    char *log = bundle_read(&entry, file) ? open_entry(&entry, key, reply) : NULL;
    if (log) futimens(file, NULL); // the oldest go first
    close(file);
    bundle_free(&entry);
    return log;
}

struct stored {
    char *name;
    uint64_t bytes;
    int64_t used_ns;
};

static int compare_newest_first(const void *a, const void *b) {
    int64_t first = ((const struct stored *)a)->used_ns, second = ((const struct stored *)b)->used_ns;
    return (first < second) - (first > second);
}

// Files that a killed run left half written age and go like the others.
static void trim_shard(const char *path) {
    DIR *folder = opendir(path);
    if (!folder) return;
    ARRAY(struct stored) files = {0};
    for (struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (fnmatch(ENTRY_PREFIX "*", entry->d_name, 0) || fstatat(dirfd(folder), entry->d_name, &status, 0)) continue;
        int64_t used_ns = status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
        array_push(&files, (struct stored){must_strdup(entry->d_name), status.st_size, used_ns});
    }
    if (files.count) qsort(files.items, files.count, sizeof *files.items, compare_newest_first);
    uint64_t total = 0, most = shard_bytes();
    array_each (file, &files) {
        total += file->bytes;
        if (total > most) unlinkat(dirfd(folder), file->name, 0);
        free(file->name);
    }
    array_free(&files);
    closedir(folder);
}

static void make_parents(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        mkdir(path, 0700);
    }
}

void cache_store(const struct bundle *key, const struct bundle *reply, const char *log) {
    char *path = entry_path(key);
    if (!path) return;
    struct bundle entry = {0};
    bundle_add_bundle(&entry, "key", key);
    bundle_add_bundle(&entry, "reply", reply);
    bundle_add_text(&entry, "log", log);

    make_parents(path);
    char *draft = must_format("%s.XXXXXX", path);
    int file = entry.bytes.count <= shard_bytes() ? mkostemp(draft, O_CLOEXEC) : -1;
    if (file >= 0) {
        if (!bundle_write(&entry, file) || rename(draft, path)) unlink(draft);
        close(file);
        *strrchr(path, '/') = 0;
        trim_shard(path);
    }
    bundle_free(&entry);
    free(draft);
    free(path);
}
