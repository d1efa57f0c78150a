// Notes which bytes a launch writes, and sorts them by allocation at its end.
#include "base/names.h"
#include "device/memory/address_space.h"
#include "device/observers/profile/profile.h"

enum { BYTES_IN_PAGE = 8192, PAGE_WORDS = BYTES_IN_PAGE / 64, RECENT_PAGES = 256 };

struct page {
    uint64_t address;
    uint64_t bits[PAGE_WORDS]; // one for each byte
    enum number_kind kinds[PAGE_WORDS];
};

struct pages {
    _Alignas(64) ARRAY(struct page *) all;
    struct names numbers;              // by address
    struct page *recent[RECENT_PAGES]; // by address
};

struct written {
    unsigned workers;
    struct pages of[];
};

struct written *written_start(unsigned workers) {
    struct written *written = must_alloc_aligned(sizeof *written + workers * sizeof *written->of);
    written->workers = workers;
    return written;
}

static struct page *page_at(struct pages *pages, uint64_t address) {
    struct page **recent = &pages->recent[address / BYTES_IN_PAGE % RECENT_PAGES];
    if (*recent && (*recent)->address == address) return *recent;
    uint32_t number = names_find(&pages->numbers, (const char *)&address, sizeof address);
    if (number != NAME_ABSENT) return *recent = pages->all.items[number];
    struct page *page = NEW(struct page);
    page->address = address;
    names_set(&pages->numbers, (const char *)&page->address, sizeof address, pages->all.count);
    array_push(&pages->all, page);
    return *recent = page;
}

static void mark(struct pages *pages, uint64_t address, unsigned bytes, enum number_kind kind) {
    for (unsigned some = 0; bytes; address += some, bytes -= some) {
        some = MIN(bytes, 64 - address % 64);
        struct page *page = page_at(pages, address & -BYTES_IN_PAGE);
        page->bits[address % BYTES_IN_PAGE / 64] |= low_bits(some) << address % 64;
        page->kinds[address % BYTES_IN_PAGE / 64] |= kind;
    }
}

void written_note(struct written *written, unsigned worker, const struct exec_span *span, enum number_kind kind) {
    struct pages *pages = &written->of[worker];
    if (span->shape == SPAN_CONTIGUOUS)
        mark(pages, span->address, WARP_LANES * span->bytes, kind);
    else
        each_bit (lane, span->shape == SPAN_UNIFORM ? span->lanes & -span->lanes : span->lanes)
            mark(pages, span->address + span->offset[lane], span->bytes, kind);
}

struct pointer {
    uint64_t allocation; // its address
    enum number_kind kind;
};

// Turns stretches of written bytes, which come in the order of their addresses, into one result for each allocation.
struct digester {
    json_t *results;
    ARRAY(struct pointer) pointers; // among the arguments, in their order
    struct tw_allocation allocation;
    struct written_buffer buffer;
};

// Any aligned word of the arguments may be a pointer, as structures hold them too.
static void find_pointers(struct digester *digester, const struct tw_launch *launch) {
    const struct tw_kernel_info *info = tw_kernel_info(launch->kernel);
    struct tw_allocation allocation;
    for (const struct tw_parameter *one = info->parameters; one < info->parameters + info->parameter_count; one++)
        for (uint64_t at = one->offset, word = 0; at + sizeof word <= one->offset + one->bytes; at += sizeof word) {
            memcpy(&word, (const char *)launch->parameters + at, sizeof word);
            if (memory_find(word, &allocation))
                array_push(&digester->pointers,
                           {allocation.address, declared_kind(launch->kernel, one - info->parameters)});
        }
}

// Gives the buffer its place among the pointers, by their order and by that of their addresses.
static void finish_allocation(struct digester *digester) {
    struct written_buffer *buffer = &digester->buffer;
    if (!buffer->stretches.count) return;
    const struct pointer *own = NULL;
    json_int_t lower = 0;
    array_each (pointer, &digester->pointers) {
        if (!own && pointer->allocation == digester->allocation.address) own = pointer;
        lower += pointer->allocation < digester->allocation.address;
    }
    buffer->backing = digester->allocation.backing;
    if (own && own->kind) buffer->kind = own->kind;
    json_t *result = buffer_value(buffer);
    if (own)
        json_object_update_new(result, json_pack("{sI sI}", "argument", (json_int_t)(own - digester->pointers.items),
                                                 "allocation", lower));
    json_array_append_new(digester->results, result);
    buffer->stretches.count = buffer->bytes = 0;
    buffer->kind = ANY_NUMBERS;
}

// Bytes that strayed out of their allocation are no result.
static void add_bytes(struct digester *digester, uint64_t address, uint64_t end, enum number_kind kind) {
    struct tw_allocation *allocation = &digester->allocation;
    struct written_buffer *buffer = &digester->buffer;
    for (uint64_t bytes = 0; address < end; address += bytes) {
        bytes = 1;
        if (address - allocation->address >= allocation->bytes) {
            finish_allocation(digester);
            if (!memory_find(address, allocation)) continue;
        }
        uint64_t offset = address - allocation->address;
        bytes = MIN(end - address, allocation->bytes - offset);
        struct stretch *last = buffer->stretches.count ? &array_last(&buffer->stretches) : NULL;
        if (last && last->offset + last->bytes == offset)
            last->bytes += bytes;
        else
            array_push(&buffer->stretches, {offset, bytes});
        buffer->bytes += bytes;
        buffer->kind |= kind;
    }
}

static void add_page(struct digester *digester, const struct page *page) {
    for (unsigned word = 0; word < PAGE_WORDS; word++)
        for (uint64_t bits = page->bits[word], base = page->address + 64 * word; bits;) {
            uint64_t carried = bits + (bits & -bits); // the carry stops just past the lowest run of ones
            add_bytes(digester, base + __builtin_ctzll(bits), base + (carried ? __builtin_ctzll(carried) : 64),
                      page->kinds[word]);
            bits &= carried;
        }
}

static int by_address(const void *left, const void *right) {
    uint64_t a = (*(struct page *const *)left)->address, b = (*(struct page *const *)right)->address;
    return (a > b) - (a < b);
}

static void free_pages(struct pages *pages) {
    array_each (page, &pages->all) free(*page);
    array_free(&pages->all);
    names_free(&pages->numbers);
}

void written_finish(struct written *written, const struct tw_launch *launch, json_t *profile) {
    struct pages *merged = written->of;
    for (struct pages *pages = merged + 1; pages < written->of + written->workers; pages++) {
        array_each (page, &pages->all) {
            struct page *sum = page_at(merged, (*page)->address);
            for (unsigned word = 0; word < PAGE_WORDS; word++) {
                sum->bits[word] |= (*page)->bits[word];
                sum->kinds[word] |= (*page)->kinds[word];
            }
        }
        free_pages(pages);
    }
    if (merged->all.count) qsort(merged->all.items, merged->all.count, ITEM_SIZE(&merged->all), by_address);
    struct digester digester = {.results = json_array()};
    find_pointers(&digester, launch);
    array_each (page, &merged->all) add_page(&digester, *page);
    finish_allocation(&digester);
    json_object_update_new(
        profile, json_pack("{so sI}", "results", digester.results, "pointers", (json_int_t)digester.pointers.count));
    array_free(&digester.pointers);
    array_free(&digester.buffer.stretches);
    free_pages(merged);
    free(written);
}
