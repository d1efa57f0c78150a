#include "tests/check.h"

#include "base/alloc.h"
#include "device/memory/address_space.h"
#include "device/memory/heap.h"
#include "tests/unit/device/rig.h"
#include "tests/unit/device/seeded.h"

#include <sys/mman.h>

struct model {
    struct tw_allocation items[64];
    size_t count;
};

static const struct tw_allocation *model_find(const struct model *model, uint64_t address) {
    for (size_t i = 0; i < model->count; i++)
        if (address - model->items[i].address < model->items[i].bytes) return &model->items[i];
    return NULL;
}

static void check_address(const struct model *model, uint64_t address) {
    const struct tw_allocation *expected = model_find(model, address);
    struct tw_allocation found;
    struct ir_region region;
    assert_int_equal(tw_find_allocation(address, &found), expected != NULL);
    bool mapped = memory_find_region(address, &region);
    assert_int_equal(mapped && !region.stray, expected != NULL);
    if (expected) {
        assert_true(found.address == expected->address && found.bytes == expected->bytes);
        assert_true(found.kind == expected->kind && found.gpu == expected->gpu);
        assert_true(region.address == expected->address && region.bytes == expected->bytes);
    }
    if (!mapped) return;
    assert_true(address - region.address < region.bytes && region.physical + region.bytes <= UINT64_C(1) << 39);
    assert_true(region.physical % 128 == region.address % 128 && (uintptr_t)region.host % 128 == region.address % 128);
    assert_int_equal(region.host_visible, !tw_is_device_address(address));
    for (const struct tw_allocation *other = model->items; other < model->items + model->count; other++) {
        struct ir_region its;
        assert_true(memory_find_region(other->address, &its));
        if (other == expected) continue;
        assert_true(its.address >= region.address + region.bytes || region.address >= its.address + its.bytes);
        assert_true(its.physical >= region.physical + region.bytes || region.physical >= its.physical + its.bytes);
    }
}

static void add_random(struct model *model) {
    struct tw_allocation *made = &model->items[model->count++];
    made->gpu = tw_gpu_at(random_below(2));
    made->kind = random_below(TW_MEMORY_REGISTERED);
    made->bytes = 1 + random_below(UINT64_C(1) << random_below(23));
    made->address = allocate(made->gpu, made->kind, made->bytes);
    assert_int_equal(made->address % 512, 0);
    unsigned char *bytes = made->backing = backing_of(made->address);
    assert_int_equal((uintptr_t)bytes == made->address, made->kind != TW_MEMORY_DEVICE);
    assert_true(!bytes[0] && !memcmp(bytes, bytes + 1, made->bytes - 1));
    memset(bytes, 0xff, made->bytes);
}

static void free_one(struct model *model, size_t index) {
    struct tw_allocation *victim = &model->items[index];
    const unsigned char *bytes = victim->backing;
    assert_true(bytes[0] == 0xff && !memcmp(bytes, bytes + 1, victim->bytes - 1));
    assert_int_equal(tw_free(victim->address), TW_OK);
    assert_int_equal(tw_free(victim->address), TW_INVALID_VALUE);
    *victim = model->items[--model->count];
}

TEST(allocations_agree_with_a_list) {
    static struct model model;
    for (int step = 0; step < 2000; step++) {
        if (model.count < COUNT_OF(model.items) && (!model.count || random_below(100) < 55))
            add_random(&model);
        else
            free_one(&model, random_below(model.count));
        if (!model.count) continue;
        const struct tw_allocation *near = &model.items[random_below(model.count)];
        uint64_t end = near->address + near->bytes;
        uint64_t probes[] = {near->address - 1, near->address, end - 1, end, end + random_below(PAGE_BYTES)};
        for (size_t i = 0; i < COUNT_OF(probes); i++) check_address(&model, probes[i]);
    }
    while (model.count) free_one(&model, 0);
    assert_int_equal(tw_free_bytes(tw_gpu_at(1)), tw_gpu_config(tw_gpu_at(1))->gpu_memory_bytes);
}

TEST(the_rest_of_a_page_is_stray_and_beyond_it_is_nothing) {
    uint64_t first = allocate(tw_gpu_at(0), TW_MEMORY_DEVICE, 100),
             second = allocate(tw_gpu_at(0), TW_MEMORY_DEVICE, 1);
    assert_int_equal(first, 0x200000200000);
    assert_int_equal(second, first + 512);
    struct ir_region region;
    assert_true(memory_find_region(first + 200, &region));
    assert_true(region.stray && region.address == first + 100 && region.bytes == 412);
    assert_false(memory_find_region(first + PAGE_BYTES, &region));
    assert_true(memory_find_region(first - 1, &region) && region.stray);
    assert_false(memory_find_region(first - PAGE_BYTES - 1, &region));
    assert_int_equal(tw_free(first + 1), TW_INVALID_VALUE);
    tw_free(first);
    tw_free(second);
    assert_false(memory_find_region(first, &region));
}

TEST(the_whole_gpu_can_be_allocated_again_and_again_without_backing) {
    struct tw_gpu *gpu = tw_gpu_at(0);
    uint64_t bytes = tw_free_bytes(gpu) / PAGE_BYTES * PAGE_BYTES, address = 0;
    for (int round = 0; round < 20; round++) {
        uint64_t all = allocate(gpu, TW_MEMORY_DEVICE, bytes);
        unsigned char resident = 1;
        assert_int_equal(mincore(backing_of(all + bytes / 2), 1, &resident), 0);
        assert_false(resident & 1);
        assert_int_equal(tw_allocate(gpu, TW_MEMORY_DEVICE, 1, 0, &address), TW_OUT_OF_MEMORY);
        tw_free(all);
    }
    assert_int_equal(tw_allocate(gpu, TW_MEMORY_DEVICE, UINT64_MAX, 0, &address), TW_OUT_OF_MEMORY);
    assert_int_equal(tw_allocate(gpu, TW_MEMORY_PINNED, 0, 0, &address), TW_INVALID_VALUE);
}

TEST(a_hundred_thousand_allocations_share_pages) {
    enum { COUNT = 100000 };
    struct tw_gpu *gpu = tw_gpu_at(0);
    uint64_t before = tw_free_bytes(gpu), *addresses = NEW_ARRAY(uint64_t, COUNT);
    for (size_t i = 0; i < COUNT; i++) addresses[i] = allocate(gpu, TW_MEMORY_DEVICE, 8);
    assert_int_equal(before - tw_free_bytes(gpu), round_up(COUNT * 512, PAGE_BYTES));
    for (size_t i = 0; i < COUNT; i++) assert_int_equal(tw_free(addresses[i * 7 % COUNT]), TW_OK);
    assert_int_equal(tw_free_bytes(gpu), before);
    free(addresses);
}

TEST(registered_memory_must_exist_and_not_overlap) {
    static char buffer[1000];
    struct tw_gpu *gpu = tw_gpu_at(0);
    assert_int_equal(tw_register(gpu, buffer + 101, 100, 7), TW_OK);
    assert_int_equal(tw_register(gpu, buffer, 102, 0), TW_INVALID_VALUE);
    assert_int_equal(tw_register(gpu, buffer + 200, 10, 0), TW_INVALID_VALUE);
    assert_int_equal(tw_register(gpu, (void *)0x200000000000, 10, 0), TW_INVALID_VALUE);
    struct model model = {{{(uintptr_t)buffer + 101, 100, TW_MEMORY_REGISTERED, gpu, buffer + 101, .flags = 7}}, 1};
    for (size_t i = 99; i < 203; i++) check_address(&model, (uintptr_t)buffer + i);
    assert_int_equal(tw_free((uintptr_t)buffer + 101), TW_OK);
}

TEST(the_heap_fills_refuses_and_is_reused) {
    enum { HEAP_BYTES = 1024 };
    struct tw_gpu *gpu = tw_gpu_at(0);
    struct heap heap = {0};
    uint64_t before = tw_free_bytes(gpu), first = heap_allocate(&heap, gpu, HEAP_BYTES, 1);
    assert_non_null(backing_of(first));
    assert_int_equal(heap_allocate(&heap, gpu, HEAP_BYTES, HEAP_BYTES - 16), first + 16);
    assert_int_equal(heap_allocate(&heap, gpu, HEAP_BYTES, 1), 0);
    assert_int_equal(heap_allocate(&heap, gpu, HEAP_BYTES, UINT64_MAX), 0);
    assert_false(heap_free(&heap, first + 32));
    assert_true(heap_free(&heap, first) && heap_free(&heap, first + 16));
    assert_false(heap_free(&heap, first));
    assert_int_equal(heap_allocate(&heap, gpu, HEAP_BYTES, HEAP_BYTES), first);
    heap_destroy(&heap);
    assert_int_equal(tw_free_bytes(gpu), before);
}

int main(void) {
    setenv("TWINWARP_GPU", "h100,h100", true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allocations_agree_with_a_list),
        cmocka_unit_test(the_rest_of_a_page_is_stray_and_beyond_it_is_nothing),
        cmocka_unit_test(the_whole_gpu_can_be_allocated_again_and_again_without_backing),
        cmocka_unit_test(a_hundred_thousand_allocations_share_pages),
        cmocka_unit_test(registered_memory_must_exist_and_not_overlap),
        cmocka_unit_test(the_heap_fills_refuses_and_is_reused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
