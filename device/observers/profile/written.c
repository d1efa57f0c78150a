// A digest covers the written bytes and their offsets within the allocation. So it depends neither on addresses nor on
// what else the allocation holds, and two programs' can be compared.
#include "base/hash.h"
#include "base/names.h"
#include "device/memory/address_space.h"
#include "device/observers/profile/profile.h"

enum { BYTES_IN_PAGE = 8192, PAGE_WORDS = BYTES_IN_PAGE / 64, RECENT_PAGES = 256, SAMPLES = 16, SAMPLE_BYTES = 4 };

struct page {
    uint64_t address;
    uint64_t bits[PAGE_WORDS]; // one for each byte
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

static void mark(struct pages *pages, uint64_t address, unsigned bytes) {
    for (unsigned some = 0; bytes; address += some, bytes -= some) {
        some = MIN(bytes, 64 - address % 64);
        page_at(pages, address & -BYTES_IN_PAGE)->bits[address % BYTES_IN_PAGE / 64] |= low_bits(some) << address % 64;
    }
}

void written_note(struct written *written, unsigned worker, const struct exec_span *span) {
    struct pages *pages = &written->of[worker];
    if (span->shape == SPAN_CONTIGUOUS)
        mark(pages, span->address, WARP_LANES * span->bytes);
    else
        each_bit (lane, span->shape == SPAN_UNIFORM ? span->lanes & -span->lanes : span->lanes)
            mark(pages, span->address + span->offset[lane], span->bytes);
}

struct stretch {
    uint64_t offset, bytes;
};

// Turns stretches of written bytes, which come in the order of their addresses, into one result for each allocation.
struct digester {
    json_t *results;
    struct tw_allocation allocation;
    ARRAY(struct stretch) stretches;
    uint64_t bytes;
};

// Words at even steps through the written bytes, in hexadecimal.
static json_t *samples_value(const struct digester *digester) {
    char text[2 * SAMPLE_BYTES * SAMPLES + 1] = "";
    uint64_t words = divide_up(digester->bytes, SAMPLE_BYTES), count = MIN(words, SAMPLES), passed = 0;
    const struct stretch *stretch = digester->stretches.items;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t position = (2 * i + 1) * words / (2 * count) * SAMPLE_BYTES;
        while (position >= passed + stretch->bytes) passed += stretch++->bytes;
        uint32_t word = 0;
        memcpy(&word, (const char *)digester->allocation.backing + stretch->offset + position - passed,
               MIN(SAMPLE_BYTES, passed + stretch->bytes - position));
        snprintf(text + 2 * SAMPLE_BYTES * i, 2 * SAMPLE_BYTES + 1, "%08x", word);
    }
    return json_string(text);
}

static void finish_allocation(struct digester *digester) {
    if (!digester->stretches.count) return;
    uint64_t digest = 0;
    array_each (stretch, &digester->stretches)
        digest = hash_bytes(hash_word(digest, stretch->offset),
                            (const char *)digester->allocation.backing + stretch->offset, stretch->bytes);
    json_array_append_new(digester->results,
                          json_pack("{sI so so}", "bytes", (json_int_t)digester->bytes, "digest",
                                    json_sprintf("%016lx", digest), "samples", samples_value(digester)));
    digester->stretches.count = digester->bytes = 0;
}

// Bytes that strayed out of their allocation are no result.
static void add_bytes(struct digester *digester, uint64_t address, uint64_t end) {
    struct tw_allocation *allocation = &digester->allocation;
    for (uint64_t bytes = 0; address < end; address += bytes) {
        bytes = 1;
        if (address - allocation->address >= allocation->bytes) {
            finish_allocation(digester);
            if (!memory_find(address, allocation)) continue;
        }
        uint64_t offset = address - allocation->address;
        bytes = MIN(end - address, allocation->bytes - offset);
        struct stretch *last = digester->stretches.count ? &array_last(&digester->stretches) : NULL;
        if (last && last->offset + last->bytes == offset)
            last->bytes += bytes;
        else
            array_push(&digester->stretches, {offset, bytes});
        digester->bytes += bytes;
    }
}

static void add_page(struct digester *digester, const struct page *page) {
    for (unsigned word = 0; word < PAGE_WORDS; word++)
        for (uint64_t bits = page->bits[word], base = page->address + 64 * word; bits;) {
            uint64_t carried = bits + (bits & -bits); // the carry stops just past the lowest run of ones
            add_bytes(digester, base + __builtin_ctzll(bits), base + (carried ? __builtin_ctzll(carried) : 64));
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

json_t *written_finish(struct written *written) {
    struct pages *merged = written->of;
    for (struct pages *pages = merged + 1; pages < written->of + written->workers; pages++) {
        array_each (page, &pages->all) {
            struct page *sum = page_at(merged, (*page)->address);
            for (unsigned word = 0; word < PAGE_WORDS; word++) sum->bits[word] |= (*page)->bits[word];
        }
        free_pages(pages);
    }
    if (merged->all.count) qsort(merged->all.items, merged->all.count, ITEM_SIZE(&merged->all), by_address);
    struct digester digester = {.results = json_array()};
    array_each (page, &merged->all) add_page(&digester, *page);
    finish_allocation(&digester);
    array_free(&digester.stretches);
    free_pages(merged);
    free(written);
    return digester.results;
}
