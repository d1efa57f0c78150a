// Reads fat binaries, and chooses the PTX that comes nearest to what hardware would run of one.
#include "device/code/fatbin/parts.h"

#include <limits.h>
#include <lz4.h>
#include <string.h>
#include <zstd.h>

#define CONTAINER_MAGIC 0xba55ed50u

enum { ENTRY_PTX = 1, ENTRY_CUBIN = 2, ENTRY_LINK_TIME_IR = 8 };
enum { FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000 };
enum { FLAG_ONE_ARCHITECTURE = 0x100000 /* as sm_90a */, FLAG_ONE_FAMILY = 0x200000 /* as sm_100f */ };

struct container_header {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t entry_bytes;
};

struct entry_header {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t padded_bytes;
    uint32_t compressed_bytes, options_offset;
    uint16_t minor, major;
    uint32_t architecture, name_offset, name_length;
    uint64_t flags, unused, plain_bytes;
};

struct entry {
    struct entry_header header;
    struct bytes payload;
    struct bytes options; // ptxas's, in an entry of PTX
};

typedef ARRAY(struct entry) entry_list;

struct reading {
    struct target target;
    struct device_code *code;
    uint64_t budget; // of bytes to unpack
    struct reason *why;
};

// clang embeds PTX as it is, with no length and no NUL. It ends where the text does, or at the next file's .version.
static size_t bare_ptx_size(struct bytes data) {
    static const char version[] = "\n.version";
    const size_t version_length = sizeof version - 1;
    size_t limit = MIN(data.size, FATBIN_MAX_BYTES), line_end = 0;
    bool versioned = limit >= version_length && memcmp(data.data, version + 1, version_length - 1) == 0;
    for (size_t i = 0; i < limit; i++) {
        uint8_t byte = data.data[i];
        if (byte < ' ' && byte != '\n' && byte != '\t' && byte != '\r') break;
        if (byte == '\n' || byte == '}' || byte == ';') line_end = i + 1;
        if (byte != '\n' || limit - i < version_length || memcmp(data.data + i, version, version_length) != 0) continue;
        if (versioned) break;
        versioned = true;
    }
    return versioned ? line_end : 0;
}

static bool read_container_header(struct bytes data, struct container_header *header) {
    return bytes_read(data, 0, header, sizeof *header) && header->magic == CONTAINER_MAGIC;
}

bool is_fatbin(struct bytes data) {
    uint32_t magic = 0;
    return bytes_read(data, 0, &magic, sizeof magic) && magic == CONTAINER_MAGIC;
}

size_t fatbin_size(struct bytes data) {
    struct container_header header;
    if (!read_container_header(data, &header)) return bare_ptx_size(data);
    bool whole = header.header_bytes >= sizeof header && bytes_part(data, header.header_bytes, header.entry_bytes).data;
    return whole ? header.header_bytes + header.entry_bytes : 0;
}

static bool list_entries(struct bytes container, entry_list *entries, struct reason *why) {
    container.size = fatbin_size(container);
    if (!container.size) return because(why, "the fat binary is cut short or of an unknown format");
    struct container_header header;
    if (!read_container_header(container, &header)) {
        array_push(entries, {.header.kind = ENTRY_PTX, .payload = container});
        return true;
    }
    for (uint64_t offset = header.header_bytes; offset < container.size;) {
        struct entry entry = {0};
        if (bytes_read(container, offset, &entry.header, sizeof entry.header) &&
            entry.header.header_bytes >= sizeof entry.header)
            entry.payload = bytes_part(container, offset + entry.header.header_bytes, entry.header.padded_bytes);
        if (!entry.payload.data) return because(why, "the fat binary's entry at byte %zu is damaged", (size_t)offset);
        struct bytes whole_header = bytes_part(container, offset, entry.header.header_bytes);
        struct {
            uint32_t offset, length;
        } options;
        if (entry.header.options_offset &&
            bytes_read(whole_header, entry.header.options_offset, &options, sizeof options))
            entry.options = bytes_part(whole_header, options.offset, options.length);
        array_push(entries, entry);
        offset += entry.header.header_bytes + entry.header.padded_bytes;
    }
    return true;
}

static bool decompress(const struct entry *entry, char *plain, size_t size) {
    struct bytes packed = bytes_part(entry->payload, 0, entry->header.compressed_bytes);
    if (!packed.data || packed.size > LZ4_MAX_INPUT_SIZE) return false;
    if (entry->header.flags & FLAG_ZSTD) return ZSTD_decompress(plain, size, packed.data, packed.size) == size;
    return LZ4_decompress_safe((const char *)packed.data, plain, (int)packed.size, (int)size) == (int)size;
}

// Gives the entry's contents and a NUL, and takes their size out of `budget`.
static char *unpack(const struct entry *entry, size_t *size, uint64_t *budget, struct reason *why) {
    bool compressed = entry->header.flags & (FLAG_LZ4 | FLAG_ZSTD);
    *size = compressed ? entry->header.plain_bytes : entry->payload.size;
    char *plain = *size <= *budget ? malloc(*size + 1) : NULL;
    if (!plain) {
        because(why, "the fat binary unpacks to more than the limit of %u MiB; split the code into several files",
                (unsigned)(FATBIN_MAX_BYTES >> 20));
        return NULL;
    }
    *budget -= *size;
    plain[*size] = '\0';
    if (!compressed) return memcpy(plain, entry->payload.data, *size);
    if (decompress(entry, plain, *size)) return plain;
    free(plain);
    because(why, "the fat binary's compressed data is damaged");
    return NULL;
}

// Orders code by what it may use: sm_100, sm_100f, sm_100a, sm_103.
enum { LEVEL_PLAIN, LEVEL_FAMILY, LEVEL_ONE_ARCHITECTURE, LEVELS };

static uint64_t level_of(const struct entry *entry) {
    uint64_t flags = entry->header.flags;
    return (uint64_t)LEVELS * entry->header.architecture + (flags & FLAG_ONE_ARCHITECTURE ? LEVEL_ONE_ARCHITECTURE
                                                            : flags & FLAG_ONE_FAMILY     ? LEVEL_FAMILY
                                                                                          : LEVEL_PLAIN);
}

static const char *suffix_of(uint64_t level) { return (const char *[LEVELS]){"", "f", "a"}[level % LEVELS]; }

static bool gpu_takes(const struct entry *entry, unsigned gpu) {
    unsigned own = entry->header.architecture;
    if (entry->header.flags & FLAG_ONE_ARCHITECTURE) return own == gpu;
    return entry->header.kind == ENTRY_CUBIN || entry->header.flags & FLAG_ONE_FAMILY ? runs_cubins_of(gpu, own)
                                                                                      : own <= gpu;
}

// The entry of that kind that hardware would take, or NULL.
static const struct entry *newest_for_gpu(const entry_list *entries, unsigned kind, unsigned gpu) {
    const struct entry *best = NULL;
    array_each (entry, entries)
        if (entry->header.kind == kind && gpu_takes(entry, gpu) && (!best || level_of(entry) > level_of(best)))
            best = entry;
    return best;
}

// The oldest PTX from that level on, or NULL. What is only for some other GPU comes last.
static const struct entry *nearest_ptx(const entry_list *entries, uint64_t level, unsigned gpu) {
    const struct entry *best = NULL;
    uint64_t least = UINT64_MAX;
    array_each (entry, entries) {
        if (entry->header.kind != ENTRY_PTX || level_of(entry) < level) continue;
        bool is_for_another = entry->header.flags & FLAG_ONE_ARCHITECTURE && !gpu_takes(entry, gpu);
        uint64_t distance = level_of(entry) - level + (is_for_another ? UINT_MAX : 0);
        if (distance < least) least = distance, best = entry;
    }
    return best;
}

static enum fatbin_status add_ptx(struct reading *reading, const struct entry *entry, struct bytes options) {
    size_t size;
    char *text = unpack(entry, &size, &reading->budget, reading->why);
    if (!text) return FATBIN_DAMAGED;
    add_unit(reading->code, text);
    add_options(reading->code, options);
    return FATBIN_OK;
}

static enum fatbin_status refuse(struct reason *why, const char *problem, uint64_t wanted) {
    unsigned number = wanted / LEVELS;
    const char *suffix = suffix_of(wanted);
    because(why,
            "%s. To mend the build, compile with nvcc -arch=sm_%u%s, or add -gencode "
            "arch=compute_%u%s,code=compute_%u%s. CMake needs the "
            "architecture %u%s without -real, and clang needs --cuda-include-ptx=all",
            problem, number, suffix, number, suffix, number, suffix, number, suffix);
    return FATBIN_NO_PTX;
}

static enum fatbin_status explain_missing_ptx(const struct reading *reading, const entry_list *entries, uint64_t wanted,
                                              bool has_cubin) {
    unsigned gpu = reading->target.architecture;
    const struct entry *any = nearest_ptx(entries, 0, gpu), *older = newest_for_gpu(entries, ENTRY_PTX, gpu);
    struct reason problem;
    if (has_cubin && older)
        because(&problem,
                "a GPU of sm_%u would run its cubin for sm_%u%s, but its PTX, which twinwarp needs, is the older code "
                "for sm_%u. Set CUDA_FORCE_PTX_JIT=1 to run that, as on hardware",
                gpu, (unsigned)(wanted / LEVELS), suffix_of(wanted), older->header.architecture);
    else if (any)
        because(&problem, "its PTX is for sm_%u%s, which a GPU of sm_%u cannot run%s", any->header.architecture,
                suffix_of(level_of(any)), gpu,
                reading->target.ignores_cubins ? ", and CUDA_FORCE_PTX_JIT or CUDA_FORCE_JIT rules out its cubins"
                                               : "");
    else
        because(&problem, "it holds no PTX, which twinwarp needs");
    return refuse(reading->why, problem.text, wanted);
}

// The PTX that the machine code was made from, or else the nearest that is newer: packages ship a cubin for each GPU,
// and PTX for the newest alone. `cubin` may be NULL.
static enum fatbin_status add_source(struct reading *reading, const entry_list *entries, const struct entry *machine,
                                     const struct cubin *cubin, bool may_use_kept_ptx) {
    unsigned source = cubin ? cubin->source_architecture : 0;
    uint64_t wanted = source && source < machine->header.architecture ? (uint64_t)LEVELS * source : level_of(machine);
    const struct entry *ptx = nearest_ptx(entries, wanted, reading->target.architecture);
    bool is_exact = ptx && level_of(ptx) == wanted;
    // The cubins of CUDA 12 record no options, but nvcc gives all the PTX of a file the same.
    const struct entry *any = ptx ?: nearest_ptx(entries, 0, reading->target.architecture);
    struct bytes options = cubin ? cubin_options(cubin) : (struct bytes){0};
    bool has_own_options = options.data;
    if (!has_own_options && any) options = any->options;
    if (!is_exact && cubin && may_use_kept_ptx && cubin_read_ptx(cubin, reading->code)) {
        if (!has_own_options) add_options(reading->code, options);
        return FATBIN_OK;
    }
    if (!ptx) return explain_missing_ptx(reading, entries, wanted, true);
    if (!is_exact) reading->code->stand_in_architecture = ptx->header.architecture;
    return add_ptx(reading, ptx, options);
}

static enum fatbin_status add_for_jit(struct reading *reading, const entry_list *entries) {
    unsigned gpu = reading->target.architecture;
    const struct entry *ptx = newest_for_gpu(entries, ENTRY_PTX, gpu);
    if (!ptx) {
        ptx = nearest_ptx(entries, (uint64_t)LEVELS * gpu, gpu);
        if (!ptx || level_of(ptx) > (uint64_t)LEVELS * NEWEST_IMPLEMENTED_ARCHITECTURE)
            return explain_missing_ptx(reading, entries, (uint64_t)LEVELS * gpu, false);
        reading->code->foreign_architecture = ptx->header.architecture;
    }
    return add_ptx(reading, ptx, ptx->options) ?: compile_just_in_time(reading->code, reading->target, reading->why);
}

enum role { WHOLE_PROGRAM, LINKED_FROM_OBJECTS, OBJECT };

static enum fatbin_status add_for_cubin(struct reading *reading, const entry_list *entries, const struct entry *machine,
                                        enum role role) {
    size_t size;
    char *file = unpack(machine, &size, &reading->budget, reading->why);
    if (!file) return FATBIN_DAMAGED;
    struct cubin cubin;
    bool is_readable = cubin_open(&cubin, (struct bytes){(uint8_t *)file, size});
    enum fatbin_status status =
        add_source(reading, entries, machine, is_readable ? &cubin : NULL, role != LINKED_FROM_OBJECTS);
    if (role == OBJECT) { // linking changes the counts of registers
        free(file);
        reading->budget += size;
        return status;
    }
    reading->code->cubin = file;
    reading->code->cubin_architecture = machine->header.architecture;
    if (is_readable) cubin_read_usages(&cubin, &reading->code->usages);
    return status;
}

static enum fatbin_status add_choice(struct reading *reading, const entry_list *entries, enum role role) {
    struct target target = reading->target;
    const struct entry *cubin = newest_for_gpu(entries, ENTRY_CUBIN, target.architecture);
    bool prefers_ptx = target.prefers_ptx && cubin && cubin->header.architecture < target.architecture &&
                       newest_for_gpu(entries, ENTRY_PTX, target.architecture);
    if (cubin && !target.ignores_cubins && !prefers_ptx) return add_for_cubin(reading, entries, cubin, role);
    // With -dlto, the linked cubin was made from the objects' IR.
    unsigned linked = reading->code->cubin_architecture;
    const struct entry *ir = linked ? newest_for_gpu(entries, ENTRY_LINK_TIME_IR, linked) : NULL;
    return ir ? add_source(reading, entries, ir, NULL, false) : add_for_jit(reading, entries);
}

static enum fatbin_status add_container(struct reading *reading, struct bytes container, enum role role) {
    entry_list entries = {0};
    enum fatbin_status status =
        list_entries(container, &entries, reading->why) ? add_choice(reading, &entries, role) : FATBIN_DAMAGED;
    array_free(&entries);
    return status;
}

// nvcc links in its device runtime, whose PTX calls the driver's private functions. Those that programs call are
// refused by name where they are called.
static bool is_device_runtime(const struct ptx_unit *unit) { return strstr(unit->text, ") cnpGetLastError"); }

// An object without PTX is left out, so that only the kernels that need it fail.
static enum fatbin_status add_objects(struct reading *reading, const struct bytes *objects, size_t count) {
    struct device_code *code = reading->code;
    for (size_t i = 0; i < count; i++) {
        unsigned stand_in = code->stand_in_architecture;
        enum fatbin_status status = add_container(reading, objects[i], OBJECT);
        if (status == FATBIN_OK && is_device_runtime(&array_last(&code->units))) {
            free(array_pop(&code->units).text);
            code->stand_in_architecture = stand_in;
        }
        if (status == FATBIN_NO_PTX && !code->gap) code->gap = must_strdup(reading->why->text);
        if (status != FATBIN_OK && status != FATBIN_NO_PTX) return status;
    }
    if (code->units.count) return FATBIN_OK;
    because(reading->why, "%s", code->gap ?: "it holds only the device runtime");
    return FATBIN_NO_PTX;
}

enum fatbin_status fatbin_read(struct bytes linked, const struct bytes *objects, size_t object_count,
                               struct target target, struct device_code *code, struct reason *why) {
    *code = (struct device_code){0};
    struct reading reading = {target, code, FATBIN_MAX_BYTES, why};
    enum fatbin_status status =
        linked.data ? add_container(&reading, linked, object_count ? LINKED_FROM_OBJECTS : WHOLE_PROGRAM)
                    : FATBIN_NO_PTX;
    if (status == FATBIN_NO_PTX && (object_count || !linked.data))
        status = add_objects(&reading, objects, object_count);
    array_each (usage, &code->usages)
        if (code->stand_in_architecture) usage->source = TW_USAGE_FROM_OTHER_CUBIN;
    if (status != FATBIN_OK) device_code_free(code);
    return status;
}
