// NVTX does nothing until a tool gives it functions. Its headers, and the older libnvToolsExt, ask for them from the
// library that NVTX_INJECTION64_PATH names, which `twinwarp run` makes this one.
#include "base/alloc.h"
#include "device/ranges/ranges.h"

#include <wchar.h>

enum { CALLBACKS_TABLE = 1, CORE_MODULE = 1, DOMAIN_MODULE = 5 };
enum message_type { NO_MESSAGE, NARROW, WIDE, REGISTERED };

struct event_attributes {
    uint16_t version, size;
    uint32_t category, colour_type, colour, payload_type, reserved;
    uint64_t payload;
    enum message_type message_type;
    const void *message; // the handle of a registered string is its text
};

// In UTF-8, whatever the program's locale.
static const char *keep_wide(const wchar_t *wide) {
    char *text = must_calloc(wide ? wcslen(wide) + 1 : 1, 4), *end = text;
    for (; wide && *wide; wide++) {
        uint32_t letter = *wide & 0x1fffff;
        int more = (letter >= 0x80) + (letter >= 0x800) + (letter >= 0x10000);
        *end++ = (char)((more ? 0xff80 >> more : 0) | letter >> 6 * more);
        while (more--) *end++ = (char)(0x80 | (letter >> 6 * more & 0x3f));
    }
    const char *kept = keep_range_text(text);
    free(text);
    return kept;
}

static const char *keep_narrow(const char *text) { return keep_range_text(text ?: ""); }

static const char *name_in(const struct event_attributes *event) {
    if (!event || event->size < sizeof *event || !event->message) return "";
    if (event->message_type == WIDE) return keep_wide(event->message);
    return event->message_type == NARROW || event->message_type == REGISTERED ? event->message : "";
}

static uint64_t start_in(const char *domain, const struct event_attributes *event) {
    return range_start(domain, name_in(event));
}
static uint64_t start_event(const struct event_attributes *event) { return start_in(NULL, event); }
static uint64_t start_narrow(const char *name) { return range_start(NULL, name ?: ""); }
static uint64_t start_wide(const wchar_t *name) { return range_start(NULL, keep_wide(name)); }
static void end_in(const char *domain __attribute__((unused)), uint64_t number) { range_end(number); }

static int push_in(const char *domain, const struct event_attributes *event) {
    return range_push(domain, name_in(event));
}
static int push_event(const struct event_attributes *event) { return push_in(NULL, event); }
static int push_narrow(const char *name) { return range_push(NULL, name ?: ""); }
static int push_wide(const wchar_t *name) { return range_push(NULL, keep_wide(name)); }
static int pop(void) { return range_pop(NULL); }

static const char *register_narrow(const char *domain __attribute__((unused)), const char *text) {
    return keep_narrow(text);
}
static const char *register_wide(const char *domain __attribute__((unused)), const wchar_t *text) {
    return keep_wide(text);
}

// NVTX makes those that are not here, such as marks, do nothing.
static const struct callback {
    unsigned module, number;
    void *function;
} callbacks[] = {
    {CORE_MODULE, 4, start_event},        {CORE_MODULE, 5, start_narrow},
    {CORE_MODULE, 6, start_wide},         {CORE_MODULE, 7, range_end},
    {CORE_MODULE, 8, push_event},         {CORE_MODULE, 9, push_narrow},
    {CORE_MODULE, 10, push_wide},         {CORE_MODULE, 11, pop},
    {DOMAIN_MODULE, 2, start_in},         {DOMAIN_MODULE, 3, end_in},
    {DOMAIN_MODULE, 4, push_in},          {DOMAIN_MODULE, 5, range_pop},
    {DOMAIN_MODULE, 10, register_narrow}, {DOMAIN_MODULE, 11, register_wide},
    {DOMAIN_MODULE, 12, keep_narrow}, // creates a domain
    {DOMAIN_MODULE, 13, keep_wide},
};

struct callbacks_table {
    size_t size;
    int (*find_module)(unsigned module, void ****places, unsigned *last);
};

// Each of the program's files that uses NVTX calls this once. It returns whether the tool is there.
EXPORT int attach_to_nvtx(const void *(*table_numbered)(uint32_t number)) __asm__("InitializeInjectionNvtx2");
int attach_to_nvtx(const void *(*table_numbered)(uint32_t number)) {
    const struct callbacks_table *table = table_numbered(CALLBACKS_TABLE);
    for (const struct callback *callback = callbacks; table && callback < callbacks + COUNT_OF(callbacks); callback++) {
        void ***places = NULL;
        unsigned last = 0;
        if (table->find_module(callback->module, &places, &last) && callback->number <= last &&
            places[callback->number])
            *places[callback->number] = callback->function;
    }
    return table != NULL;
}
