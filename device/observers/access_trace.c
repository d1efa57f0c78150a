#include "device/observers/access_trace.h"

#include "device/output/file_uses.h"
#include "device/output/output.h"

#include <string.h>

enum { BUFFER_BYTES = 1 << 20, MAX_ROW_BYTES = 512 };

static const struct output_form form = {
    .option = "--access-trace",
    .heading = "device,launch,cycle,level,unit,kind,address,sectors,hits,bank,row,sm,block,warp,pc\n"};

// Levels that are given one file share one.
struct trace_file {
    const char *path;
    struct output *file;
    size_t length;
    char *rows;
};

static struct trace_file *file_of[LEVEL_COUNT];

static void flush(struct trace_file *trace) {
    output_write(trace->file, trace->rows, trace->length);
    trace->length = 0;
}

static void *keep_launch(void *context, const struct observed_launch *launch) {
    (void)context;
    return (void *)launch->launch;
}

static void write_row(void *state, const struct tw_visit *visit) {
    static const char *const kinds[] = {
        [TW_LOAD] = "load",         [TW_STORE] = "store",           [TW_ATOMIC] = "atomic",
        [TW_PREFETCH] = "prefetch", [TW_WRITE_BACK] = "write-back", [TW_TRANSFER] = "transfer"};
    const struct launch *launch = state;
    const struct tw_request *request = visit->request;
    const struct tw_warp *warp = request->warp;
    struct trace_file *trace = file_of[visit->level];
    if (!output_works(trace->file)) return;
    char *at = trace->rows + trace->length;
    at += sprintf(at, "%u,%lu,%lu,%s,%u,%s,%lu,%u,", launch->gpu, launch->number, request->cycle,
                  level_names[visit->level], visit->unit, kinds[request->kind], request->address, request->sectors);
    at += visit->level == TW_DRAM ? sprintf(at, ",%u,%u,", visit->bank, visit->row) : sprintf(at, "%u,,,", visit->hits);
    if (warp && warp->instruction) {
        const uint32_t *grid = launch->request.grid;
        uint64_t block = ((uint64_t)warp->block[2] * grid[1] + warp->block[1]) * grid[0] + warp->block[0];
        at += sprintf(at, "%u,%lu,%u,%u\n", warp->sm, block, warp->number, warp->instruction->pc);
    } else {
        at = stpcpy(at, ",,,\n");
    }
    trace->length = at - trace->rows;
    if (trace->length > BUFFER_BYTES - MAX_ROW_BYTES) flush(trace);
}

static void flush_all(void *state, const struct observed_launch *launch) {
    (void)state, (void)launch;
    for (unsigned level = 0; level < LEVEL_COUNT; level++)
        if (file_of[level]) flush(file_of[level]);
}

// The rows that wait are the parent's to write.
static void drop_rows(void *context) {
    (void)context;
    for (unsigned level = 0; level < LEVEL_COUNT; level++)
        if (file_of[level]) file_of[level]->length = 0;
}

static struct trace_file *open_file(const char *path, struct reason *why) {
    for (unsigned level = 0; level < LEVEL_COUNT; level++)
        if (file_of[level] && is_same_file(file_of[level]->path, path)) return file_of[level];
    struct output *file = output_open(&form, path, why);
    if (!file) return NULL;
    struct trace_file *trace = NEW(struct trace_file);
    *trace = (struct trace_file){path, file, 0, NEW_ARRAY(char, BUFFER_BYTES)};
    return trace;
}

bool access_traces_open(const struct settings *settings, struct reason *why) {
    static struct observer observer = {
        .forked = drop_rows, .launch_starting = keep_launch, .visited = write_row, .launch_ended = flush_all};
    for (unsigned level = 0; level < LEVEL_COUNT; level++) {
        const char *path = settings->access_traces[level];
        if (!path) continue;
        file_of[level] = open_file(path, why);
        if (!file_of[level]) return false;
        observer.levels |= 1U << level;
    }
    return !observer.levels || observer_attach(&observer, NULL, why);
}
