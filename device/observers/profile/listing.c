// The text of a kernel goes into the records, so that a report needs nothing else: its source or, without line
// information, its PTX.
#include "base/hash.h"
#include "base/names.h"
#include "device/code/sources.h"
#include "device/observers/kernel_text.h"
#include "device/observers/profile/profile.h"
#include "device/output/records.h"

enum { CONTEXT_LINES = 6 };

typedef ARRAY(const char *) file_names;

static uint32_t number_of_file(file_names *files, const char *name) {
    array_each (file, files)
        if (!strcmp(*file, name)) return file - files->items;
    array_push(files, name);
    return files->count - 1;
}

// An instruction that the compiler made up belongs with the one before it.
static struct position *find_positions(const struct ir_kernel *kernel, file_names *files) {
    struct position *positions = NEW_ARRAY(struct position, kernel->ops.count + 1);
    const struct ir_source *source = NULL;
    array_each (op, &kernel->ops) source = source ?: known_source(op);
    uint32_t ptx_line = 1;
    for (size_t pc = 0; pc < kernel->ops.count; pc++) {
        source = known_source(&kernel->ops.items[pc]) ?: source;
        ptx_line = kernel->ops.items[pc].inst->ptx_line ?: ptx_line;
        positions[pc] = (struct position){number_of_file(files, source ? source->file : PTX_FILE),
                                          source ? source->line : ptx_line};
    }
    return positions;
}

static int by_number(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

// The lines near those that are `used`, which are in order, keyed by their numbers.
static json_t *read_lines(FILE *text, const uint32_t *used, const uint32_t *end) {
    json_t *lines = json_object();
    char *line = NULL, key[24];
    size_t size = 0;
    for (uint64_t number = 1; used < end && getline(&line, &size, text) > 0; number++) {
        if (number + CONTEXT_LINES < *used) continue;
        snprintf(key, sizeof key, "%lu", number);
        json_object_set_new(lines, key, record_text_value(bare_line(line)));
        while (used < end && number >= (uint64_t)*used + CONTEXT_LINES) used++;
    }
    free(line);
    return lines;
}

static json_t *file_value(const struct tw_kernel *kernel, const struct position *positions, uint32_t file,
                          const char *name) {
    char *given = must_strdup(name);
    tw_restore_source_names(given);
    json_t *value = json_pack("{so}", "name", record_text_value(given));
    free(given);
    FILE *text = open_kernel_text(kernel, name);
    if (!text) return value;
    uint32_t *used = NEW_ARRAY(uint32_t, kernel->ir->ops.count + 1), count = 0;
    for (size_t pc = 0; pc < kernel->ir->ops.count; pc++)
        if (positions[pc].file == file) used[count++] = positions[pc].line;
    qsort(used, count, sizeof *used, by_number);
    json_object_set_new(value, "text", read_lines(text, used, used + count));
    free(used);
    fclose(text);
    return value;
}

static struct listing *write_listing(const struct tw_kernel *kernel) {
    file_names names = {0};
    struct listing *listing = NEW(struct listing);
    listing->kernel = kernel->serial;
    listing->positions = find_positions(kernel->ir, &names);
    json_t *files = json_array();
    for (size_t i = 0; i < names.count; i++)
        json_array_append_new(files, file_value(kernel, listing->positions, i, names.items[i]));
    // An id that follows from the contents is the same in every run, and in every process that shares the file.
    char *contents = json_dumps(files, JSON_COMPACT);
    snprintf(listing->id, sizeof listing->id, "%016lx", hash_bytes(0, contents, strlen(contents)));
    records_write_other("listing", json_pack("{ss so}", "id", listing->id, "files", files));
    free(contents);
    array_free(&names);
    return listing;
}

const struct listing *listing_of(const struct tw_kernel *kernel) {
    static ARRAY(struct listing *) listings;
    static struct names numbers; // by the kernel's serial
    uint32_t number = names_find(&numbers, (const char *)&kernel->serial, sizeof kernel->serial);
    if (number != NAME_ABSENT) return listings.items[number];
    struct listing *listing = write_listing(kernel);
    names_set(&numbers, (const char *)&listing->kernel, sizeof listing->kernel, listings.count);
    array_push(&listings, listing);
    return listing;
}
