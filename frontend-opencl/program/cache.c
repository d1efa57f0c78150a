// The disk cache of builds. An entry holds its whole key, so a hash that collides is only a miss.
#include "frontend-opencl/program/compiler.h"

#include "base/host/disk_cache.h"

#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { DEFAULT_MEGABYTES = 256, MAX_MEGABYTES = 1 << 20 };

static struct disk_cache builds(void) {
    return (struct disk_cache){
        "opencl", number_from_environment("TWINWARP_OPENCL_CACHE_MB", DEFAULT_MEGABYTES, MAX_MEGABYTES) << 20};
}

static uint64_t hash_of(const struct bundle *key) {
    return crc32_z(0, (const Bytef *)key->bytes.items, key->bytes.count);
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
    int file = disk_cache_open(builds(), hash_of(key));
    if (file < 0) return NULL;
    struct bundle entry = {0};
    char *log = bundle_read(&entry, file) ? open_entry(&entry, key, reply) : NULL;
    close(file);
    bundle_free(&entry);
    return log;
}

void cache_store(const struct bundle *key, const struct bundle *reply, const char *log) {
    struct bundle entry = {0};
    bundle_add_bundle(&entry, "key", key);
    bundle_add_bundle(&entry, "reply", reply);
    bundle_add_text(&entry, "log", log);
    disk_cache_store(builds(), hash_of(key), entry.bytes.items, entry.bytes.count);
    bundle_free(&entry);
}
