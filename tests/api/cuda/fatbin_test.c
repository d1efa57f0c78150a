#include "device/code/fatbin/fatbin.h"
#include "tests/check.h"

#include <lz4.h>
#include <zstd.h>

enum { PTX = 1, CUBIN = 2, LINK_TIME_IR = 8 };
enum { PLAIN = 0, LZ4 = 0x2000, ZSTD = 0x8000, EXCLUSIVE = 0x100000, FAMILY = 0x200000 };
enum { CONTAINER_HEADER = 16, ENTRY_HEADER = 64, PLAIN_SIZE_FIELD = 56 };

struct container {
    uint8_t data[1024];
    size_t size;
};

static void put(uint8_t *at, uint64_t value, size_t bytes) { memcpy(at, &value, bytes); }

static void add_entry(struct container *container, unsigned kind, unsigned architecture, uint64_t flags,
                      const char *text) {
    container->size = MAX(container->size, CONTAINER_HEADER);
    uint8_t *entry = container->data + container->size;
    char *payload = (char *)entry + ENTRY_HEADER;
    size_t plain = strlen(text) + 1, stored = plain;
    if (flags & LZ4)
        stored = LZ4_compress_default(text, payload, (int)plain, 256);
    else if (flags & ZSTD)
        stored = ZSTD_compress(payload, 256, text, plain, 1);
    else
        memcpy(payload, text, plain);
    put(entry, kind, 2);
    put(entry + 4, ENTRY_HEADER, 4);
    put(entry + 8, round_up(stored, 8), 8);
    put(entry + 16, flags & (LZ4 | ZSTD) ? stored : 0, 4);
    put(entry + 28, architecture, 4);
    put(entry + 40, flags, 8);
    put(entry + PLAIN_SIZE_FIELD, flags & (LZ4 | ZSTD) ? plain : 0, 8);
    container->size += ENTRY_HEADER + round_up(stored, 8);
    put(container->data, 0x00100001ba55ed50, 8);
    put(container->data + 8, container->size - CONTAINER_HEADER, 8);
}

static struct bytes bytes_of(const struct container *container) {
    return (struct bytes){container->data, container->size};
}

static void assert_reads(struct bytes container, unsigned architecture, const char *text) {
    struct device_code code;
    struct reason why;
    assert_int_equal(fatbin_read(container, NULL, 0, (struct target){.architecture = architecture}, &code, &why),
                     FATBIN_OK);
    assert_int_equal(code.units.count, 1);
    assert_string_equal(code.units.items[0].text, text);
    device_code_free(&code);
}

static void assert_refuses(struct bytes container, enum fatbin_status status, const char *words) {
    struct device_code code;
    struct reason why;
    assert_int_equal(fatbin_read(container, NULL, 0, (struct target){.architecture = 90}, &code, &why), status);
    assert_contains(why.text, words);
}

TEST(reads_every_compression) {
    const uint64_t flags[] = {PLAIN, LZ4, ZSTD};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        struct container container = {0};
        add_entry(&container, LINK_TIME_IR, 90, PLAIN, "skipped");
        add_entry(&container, PTX, 90, flags[i], "ret; ret; ret; ret; ret; ret;");
        assert_reads(bytes_of(&container), 90, "ret; ret; ret; ret; ret; ret;");
    }
}

TEST(chooses_the_ptx_that_suits_the_gpu) {
    struct container container = {0};
    add_entry(&container, PTX, 80, PLAIN, "80");
    add_entry(&container, PTX, 90, EXCLUSIVE, "90a");
    add_entry(&container, PTX, 120, PLAIN, "120");
    add_entry(&container, PTX, 90, PLAIN, "90");
    add_entry(&container, PTX, 75, PLAIN, "75");
    assert_reads(bytes_of(&container), 86, "80");
    assert_reads(bytes_of(&container), 90, "90a");
    assert_reads(bytes_of(&container), 100, "90");
    assert_reads(bytes_of(&container), 70, "75");
}

TEST(advises_on_missing_ptx) {
    struct container container = {0};
    add_entry(&container, CUBIN, 90, PLAIN, "machine code");
    assert_refuses(bytes_of(&container), FATBIN_NO_PTX, "no PTX");
    struct container newer = {0};
    add_entry(&newer, CUBIN, 120, PLAIN, "machine code");
    add_entry(&newer, PTX, 120, PLAIN, "120");
    assert_refuses(bytes_of(&newer), FATBIN_NO_PTX, "sm_120");
    assert_refuses(bytes_of(&newer), FATBIN_NO_PTX, "-arch=sm_90");
}

// Entries are written as "sm_86", "ptx_90a" or "lto_90", and each holds its own name.
static struct container container_of(const char *entries) {
    struct container container = {0};
    char *list = must_strdup(entries), *rest = list, *suffix;
    for (const char *name; (name = strsep(&rest, " "));) {
        unsigned architecture = strtoul(strchr(name, '_') + 1, &suffix, 10);
        add_entry(&container,
                  *name == 's'   ? CUBIN
                  : *name == 'p' ? PTX
                                 : LINK_TIME_IR,
                  architecture,
                  *suffix == 'a'   ? EXCLUSIVE
                  : *suffix == 'f' ? FAMILY
                                   : PLAIN,
                  name);
    }
    free(list);
    return container;
}

TEST(no_ptx_runs_that_is_older_than_the_cubin_that_hardware_takes) {
    static const struct {
        const char *entries;
        struct target target;
        const char *chosen; // NULL if it is refused
        unsigned cubin;
    } cases[] = {
        {"ptx_120 ptx_100 sm_90", {.architecture = 90}, "ptx_100", 90},
        {"ptx_75 sm_90 ptx_120", {.architecture = 90}, "ptx_120", 90},
        {"ptx_75 sm_90 ptx_120", {90, .ignores_cubins = true}, "ptx_75", 0},
        {"ptx_75 sm_90 ptx_120", {.architecture = 80}, "ptx_75", 0},
        {"sm_90 ptx_120", {90, .ignores_cubins = true}, NULL, 0},
        {"ptx_89 sm_90", {.architecture = 90}, NULL, 0},
        {"ptx_75 sm_80", {.architecture = 86}, NULL, 0},
        {"ptx_75 sm_80", {86, .prefers_ptx = true}, "ptx_75", 0},
        {"ptx_75 sm_80", {.architecture = 90}, "ptx_75", 0},
        {"ptx_75 sm_86", {.architecture = 80}, "ptx_75", 0},
        {"ptx_80 sm_80 ptx_86", {.architecture = 86}, "ptx_80", 80},
        {"ptx_80 sm_86 sm_80 sm_89 ptx_90", {.architecture = 86}, "ptx_90", 86},
        {"ptx_50 sm_70 sm_75 ptx_120", {.architecture = 70}, "ptx_120", 70},
        {"ptx_50 sm_70 ptx_120", {.architecture = 20}, "ptx_50", 0},
        {"ptx_90 sm_90 sm_90a", {.architecture = 90}, NULL, 0},
        {"ptx_90 ptx_90a sm_90a", {.architecture = 90}, "ptx_90a", 90},
        {"ptx_90a ptx_90 sm_90", {.architecture = 90}, "ptx_90", 90},
        {"sm_80 ptx_90a ptx_120", {.architecture = 80}, "ptx_120", 80},
        {"sm_90 ptx_120a", {.architecture = 90}, "ptx_120a", 90},
        {"ptx_100 sm_100f", {.architecture = 103}, NULL, 0},
        {"ptx_100 sm_100a", {.architecture = 103}, "ptx_100", 0},
        {"ptx_90 ptx_100f", {.architecture = 103}, "ptx_100f", 0},
        {"ptx_90 ptx_100f", {.architecture = 120}, "ptx_90", 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct container container = container_of(cases[i].entries);
        struct device_code code;
        struct reason why;
        enum fatbin_status status = fatbin_read(bytes_of(&container), NULL, 0, cases[i].target, &code, &why);
        assert_int_equal(status, cases[i].chosen ? FATBIN_OK : FATBIN_NO_PTX);
        if (cases[i].chosen) assert_string_equal(code.units.items[0].text, cases[i].chosen);
        assert_int_equal(code.cubin_architecture, cases[i].cubin);
        device_code_free(&code);
    }
}

TEST(gathers_the_objects_of_a_linked_module) {
    struct container linked = container_of("sm_90"), device_runtime = container_of("sm_90"),
                     parts[] = {container_of("sm_90 ptx_90"), container_of("ptx_75 sm_90"),
                                container_of("ptx_75 sm_90 ptx_120"), container_of("ptx_75 lto_90")};
    add_entry(&device_runtime, PTX, 121, ZSTD, ".extern .func (.param .b32 r) cnpGetLastError");
    const struct bytes objects[] = {bytes_of(&parts[0]), bytes_of(&parts[1]), bytes_of(&parts[2]), bytes_of(&parts[3]),
                                    bytes_of(&device_runtime)};
    struct device_code code;
    struct reason why;
    assert_int_equal(
        fatbin_read(bytes_of(&linked), objects, COUNT_OF(objects), (struct target){.architecture = 90}, &code, &why),
        FATBIN_OK);
    assert_int_equal(code.units.count, 2);
    assert_string_equal(code.units.items[0].text, "ptx_90");
    assert_string_equal(code.units.items[1].text, "ptx_120");
    assert_int_equal(code.stand_in_architecture, 120);
    assert_contains(code.gap, "older code for sm_75");
    device_code_free(&code);
}

TEST(finds_the_end_of_bare_ptx) {
    const char *const followers[] = {"\1\33\3;", "word\0", ".version 8.0\n.entry other() {}\n"};
    for (size_t i = 0; i < COUNT_OF(followers); i++) {
        char *text = must_format("//\n.version 8.0\n.entry k() {}\n%s", followers[i]);
        assert_reads((struct bytes){(uint8_t *)text, strlen(text)}, 90, "//\n.version 8.0\n.entry k() {}\n");
        free(text);
    }
}

TEST(refuses_damage_and_excess) {
    struct container container = {0};
    add_entry(&container, PTX, 90, ZSTD, "some text");
    for (size_t size = 1; size < container.size; size++)
        assert_refuses((struct bytes){container.data, size}, FATBIN_DAMAGED, "cut short");
    uint8_t *entry = container.data + CONTAINER_HEADER;
    put(entry + PLAIN_SIZE_FIELD, 5, 8);
    assert_refuses(bytes_of(&container), FATBIN_DAMAGED, "compressed data is damaged");
    put(entry + PLAIN_SIZE_FIELD, FATBIN_MAX_BYTES + 1, 8);
    assert_refuses(bytes_of(&container), FATBIN_DAMAGED, "limit of 1024 MiB");
    put(entry + 4, 0, 4);
    assert_refuses(bytes_of(&container), FATBIN_DAMAGED, "entry at byte 16");
}

TEST(explains_a_file_without_device_code) {
    const char *const cases[][2] = {
        {"/proc/self/exe", "no CUDA device code"}, {"fatbin_test.c", "not a 64-bit ELF"}, {"absent", "No such file"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct device_modules modules;
        struct reason why;
        assert_false(fatbin_read_file(cases[i][0], (struct target){.architecture = 90}, &modules, &why));
        assert_contains(why.text, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_compression),
        cmocka_unit_test(chooses_the_ptx_that_suits_the_gpu),
        cmocka_unit_test(advises_on_missing_ptx),
        cmocka_unit_test(no_ptx_runs_that_is_older_than_the_cubin_that_hardware_takes),
        cmocka_unit_test(gathers_the_objects_of_a_linked_module),
        cmocka_unit_test(finds_the_end_of_bare_ptx),
        cmocka_unit_test(refuses_damage_and_excess),
        cmocka_unit_test(explains_a_file_without_device_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
