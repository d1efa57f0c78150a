#include "base/host/disk_cache.h"

#include "base/array.h"
#include "base/host/write_signals.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SHARDS = 16,        // folders, each with its share of the bound, so that a store looks at few files
    BLOCK_BYTES = 4096, // the least that a file takes on disk
};
#define ENTRY_PREFIX "build-"

// NULL if there is no cache.
static char *entry_path(struct disk_cache cache, uint64_t hash) {
    static const char *const roots[][2] = {{"XDG_CACHE_HOME", ""}, {"HOME", "/.cache"}};
    for (size_t i = 0; cache.most_bytes && i < COUNT_OF(roots); i++) {
        const char *root = getenv(roots[i][0]);
        if (root && *root == '/')
            return must_format("%s%s/twinwarp/%s/%lx/" ENTRY_PREFIX "%08lx", root, roots[i][1], cache.folder,
                               hash % SHARDS, hash);
    }
    return NULL;
}

int disk_cache_open(struct disk_cache cache, uint64_t hash) {
    char *path = entry_path(cache, hash);
    int file = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    free(path);
    if (file >= 0) futimens(file, NULL);
    return file;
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
static void trim_shard(const char *path, uint64_t most) {
    DIR *folder = opendir(path);
    if (!folder) return;
    ARRAY(struct stored) files = {0};
    for (struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (fnmatch(ENTRY_PREFIX "*", entry->d_name, 0) || fstatat(dirfd(folder), entry->d_name, &status, 0)) continue;
        int64_t used_ns = status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
        array_push(&files, (struct stored){must_strdup(entry->d_name), round_up(status.st_size, BLOCK_BYTES), used_ns});
    }
    if (files.count) qsort(files.items, files.count, sizeof *files.items, compare_newest_first);
    uint64_t total = 0;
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

void disk_cache_store(struct disk_cache cache, uint64_t hash, const void *bytes, size_t count) {
    uint64_t shard_bytes = cache.most_bytes / SHARDS;
    char *path = count <= shard_bytes ? entry_path(cache, hash) : NULL;
    if (!path) return;
    make_parents(path);
    char *draft = must_format("%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file >= 0) {
        WITHOUT_WRITE_SIGNALS;
        if (write(file, bytes, count) != (ssize_t)count || rename(draft, path)) unlink(draft);
        close(file);
        *strrchr(path, '/') = 0;
        trim_shard(path, shard_bytes);
    }
    free(draft);
    free(path);
}
