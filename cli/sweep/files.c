#include "cli/sweep/files.h"

#include "base/alloc.h"

#include <errno.h>
#include <fts.h>
#include <ftw.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

enum { CHUNK_BYTES = 1 << 16, OPEN_FOLDERS = 16 };

// FNV-1a.
static uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t count) {
    for (size_t i = 0; i < count; i++) digest = (digest ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
    return digest;
}

uint64_t digest_text(uint64_t digest, const char *text) { return digest_bytes(digest, text, strlen(text) + 1); }

uint64_t digest_number(uint64_t digest, uint64_t number) { return digest_bytes(digest, &number, sizeof number); }

// Inputs may be gigabytes, so zlib's fast checksum stands for each chunk.
static bool digest_contents(const char *path, uint64_t *digest) {
    FILE *file = fopen(path, "re");
    if (!file) return false;
    static Bytef chunk[CHUNK_BYTES];
    for (size_t count = 0; (count = fread(chunk, 1, sizeof chunk, file));)
        *digest = digest_number(*digest, crc32_z(0, chunk, count));
    bool ok = !ferror(file);
    fclose(file);
    return ok;
}

static int by_name(const FTSENT **a, const FTSENT **b) { return strcmp((*a)->fts_name, (*b)->fts_name); }

bool digest_path(const char *path, enum digest_depth depth, uint64_t *digest, struct reason *why) {
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL, by_name);
    if (!tree) return because(why, "cannot read %s: %m", path);
    bool ok = true;
    *digest = EMPTY_DIGEST;
    for (const FTSENT *item = NULL; ok && (item = fts_read(tree));) {
        errno = item->fts_errno;
        ok = !errno;
        if (ok && item->fts_info == FTS_F) {
            const struct stat *status = item->fts_statp;
            *digest = digest_number(digest_text(*digest, item->fts_path + strlen(path)), status->st_size);
            if (depth == CONTENTS)
                ok = digest_contents(item->fts_path, digest);
            else
                *digest = digest_bytes(*digest, &status->st_mtim, sizeof status->st_mtim);
        }
        if (!ok) because(why, "cannot read %s: %m", item->fts_path);
    }
    fts_close(tree);
    return ok;
}

bool make_folder(const char *path, struct reason *why) {
    if (!mkdir(path, 0777) || errno == EEXIST) return true;
    const char *slash = strrchr(path, '/');
    if (errno == ENOENT && slash && slash != path) {
        char *parent = must_format("%.*s", (int)(slash - path), path);
        bool has_parent = make_folder(parent, why);
        free(parent);
        if (!has_parent) return false;
        if (!mkdir(path, 0777) || errno == EEXIST) return true;
    }
    return because(why, "cannot make the folder %s: %m", path);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *position) {
    (void)status, (void)kind, (void)position;
    remove(path);
    return 0;
}

void remove_tree(const char *path) { nftw(path, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT); }
