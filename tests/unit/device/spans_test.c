#include "tests/check.h"

#include "device/memory/spans.h"
#include "tests/unit/device/seeded.h"

enum { UNITS = 512, BOUNDARY = 128 };

// The naive model: a flag for each address, and a scan for the smallest run that fits.
static bool take_from_flags(bool *used, uint64_t boundary, uint64_t bytes, uint64_t *start) {
    uint64_t best = UINT64_MAX;
    for (uint64_t first = 0, end = 0; first < UNITS; first = MAX(end, first + 1)) {
        for (end = first; end < UNITS && !used[end] && (end == first || !boundary || end % boundary);) end++;
        if (end - first < bytes || end - first >= best) continue;
        best = end - first;
        *start = first;
    }
    if (best != UINT64_MAX) memset(used + *start, true, bytes);
    return best != UINT64_MAX;
}

static void compare_with_model(uint64_t boundary) {
    struct span_pool pool = {.boundary = boundary};
    for (uint64_t start = 0; start < UNITS; start += BOUNDARY) span_pool_give(&pool, (struct span){start, BOUNDARY});
    bool used[UNITS] = {false};
    struct span live[UNITS];
    size_t count = 0, refusals = 0;
    for (int step = 0; step < 20000; step++) {
        if (count && random_below(100) < 45) {
            struct span *victim = &live[random_below(count)];
            memset(used + victim->start, false, victim->bytes);
            span_pool_give(&pool, *victim);
            *victim = live[--count];
            continue;
        }
        uint64_t bytes = 1 + random_below(random_below(4) ? 12 : 160), expected = 0, start = 0;
        bool fits = take_from_flags(used, boundary, bytes, &expected);
        assert_int_equal(span_pool_take(&pool, bytes, &start), fits);
        assert_int_equal(start, expected);
        if (fits) live[count++] = (struct span){start, bytes};
        refusals += !fits;
    }
    assert_in_range(refusals, 100, 10000);
    span_pool_free(&pool);
}

TEST(a_pool_agrees_with_the_model) { compare_with_model(0); }

TEST(a_pool_never_merges_across_its_boundary) { compare_with_model(BOUNDARY); }

TEST(a_search_finds_the_holder_or_both_neighbours) {
    struct span spans[100];
    struct span_set set = {0};
    for (size_t i = 0; i < COUNT_OF(spans); i++) {
        size_t place = i * 37 % COUNT_OF(spans);
        spans[place] = (struct span){10 * place + 5, 3};
        span_set_add(&set, &spans[place]);
    }
    for (uint64_t address = 0; address < 1005; address++) {
        struct span_search found = span_set_search(&set, address);
        bool inside = address % 10 >= 5 && address % 10 < 8;
        assert_ptr_equal(found.holder, inside ? &spans[address / 10] : NULL);
        if (inside) continue;
        size_t next = (address + 2) / 10;
        assert_ptr_equal(found.below, next ? &spans[next - 1] : NULL);
        assert_ptr_equal(found.above, next < COUNT_OF(spans) ? &spans[next] : NULL);
    }
    for (size_t i = 0; i < COUNT_OF(spans); i++) span_set_remove(&set, &spans[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pool_agrees_with_the_model),
        cmocka_unit_test(a_pool_never_merges_across_its_boundary),
        cmocka_unit_test(a_search_finds_the_holder_or_both_neighbours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
