// What a cubin tells beside its machine code.
#include "device/code/fatbin/kept_ptx.h"
#include "device/code/fatbin/parts.h"

#include <string.h>

typedef ARRAY(struct bytes) option_lists;

// Takes the first note off a section's, and gives its contents.
static struct bytes next_note(struct bytes *notes) {
    Elf64_Nhdr header;
    if (!bytes_read(*notes, 0, &header, sizeof header)) return (struct bytes){0};
    uint64_t start = sizeof header + round_up(header.n_namesz, 4), end = start + round_up(header.n_descsz, 4);
    struct bytes contents = bytes_part(*notes, start, header.n_descsz);
    *notes = bytes_part(*notes, end, notes->size - end);
    return contents;
}

bool cubin_open(struct cubin *cubin, struct bytes file) {
    enum { ABI_WITH_NOTES = 8 };
    Elf64_Ehdr header;
    if (!elf_open(&cubin->elf, file) || !bytes_read(file, 0, &header, sizeof header) || header.e_machine != EM_CUDA)
        return false;
    bool has_notes = header.e_ident[EI_ABIVERSION] >= ABI_WITH_NOTES;
    struct bytes notes = elf_section(&cubin->elf, ".note.nv.cuinfo");
    uint16_t source = has_notes ? 0 : (uint8_t)(header.e_flags >> 16);
    if (has_notes) bytes_read(next_note(&notes), sizeof(uint16_t), &source, sizeof source);
    cubin->architecture = (uint8_t)(header.e_flags >> (has_notes ? 8 : 0));
    cubin->source_architecture = source;
    return true;
}

static struct tw_usage *usage_of(struct tw_usages *usages, struct names *places, const char *name) {
    uint32_t place = names_find(places, name, strlen(name));
    if (place != NAME_ABSENT) return &usages->items[place];
    names_set(places, name, strlen(name), usages->count);
    array_push(usages, {name, .source = TW_USAGE_FROM_CUBIN});
    return &array_last(usages);
}

void cubin_read_usages(const struct cubin *cubin, struct tw_usages *usages) {
    enum { FORMAT_WITH_PAYLOAD = 4, ATTRIBUTE_FRAME_BYTES = 0x11, ATTRIBUTE_REGISTERS = 0x2f };
    struct names places = {0};
    struct elf_symbols symbols = elf_symbols(&cubin->elf);
    struct bytes info = elf_section(&cubin->elf, ".nv.info");
    struct {
        uint8_t format, attribute;
        uint16_t payload_bytes;
    } record;
    for (uint64_t offset = 0; bytes_read(info, offset, &record, sizeof record);) {
        offset += sizeof record;
        if (record.format != FORMAT_WITH_PAYLOAD) continue;
        struct {
            uint32_t symbol, value;
        } payload;
        Elf64_Sym symbol;
        const char *name =
            bytes_read(info, offset, &payload, sizeof payload) ? elf_symbol(&symbols, payload.symbol, &symbol) : NULL;
        if (name && record.attribute == ATTRIBUTE_REGISTERS && payload.value <= UINT8_MAX)
            usage_of(usages, &places, name)->registers = payload.value;
        if (name && record.attribute == ATTRIBUTE_FRAME_BYTES)
            usage_of(usages, &places, name)->frame_bytes = payload.value;
        offset += record.payload_bytes;
    }
    names_free(&places);
}

static struct bytes text_at(struct bytes whole, uint64_t offset) {
    struct bytes text = bytes_part(whole, offset, whole.size - offset);
    if (text.data) text.size = strnlen((const char *)text.data, text.size);
    return text;
}

static bool holds(struct bytes text, const char *part) {
    return text.data && memmem(text.data, text.size, part, strlen(part));
}

// Each run of a tool leaves a note, and linking keeps them in the order of the files.
static option_lists read_option_lists(const struct cubin *cubin) {
    option_lists lists = {0};
    struct bytes notes = elf_section(&cubin->elf, ".note.nv.tkinfo"), note;
    struct {
        uint32_t version, file, tool, release, build, options; // all but the first are places in the text that follows
    } header;
    while (note = next_note(&notes), bytes_read(note, 0, &header, sizeof header))
        if (holds(text_at(note, sizeof header + header.tool), "ptxas"))
            array_push(&lists, text_at(note, sizeof header + header.options));
    return lists;
}

struct bytes cubin_options(const struct cubin *cubin) {
    option_lists lists = read_option_lists(cubin);
    struct bytes options = lists.count == 1 ? lists.items[0] : (struct bytes){0};
    array_free(&lists);
    return options;
}

static bool keeps_ptx(struct bytes options) { return holds(options, "-lineinfo ") || holds(options, "-g "); }

// With -lineinfo or -G, ptxas keeps each file's PTX in a section of its own.
bool cubin_read_ptx(const struct cubin *cubin, struct device_code *code) {
    static const char prefix[] = ".nv_debug_ptx_txt";
    option_lists lists = read_option_lists(cubin);
    struct cubin_lines lines = {0};
    size_t next_list = 0;
    struct bytes section;
    const char *name;
    uint64_t total = 0; // sections may overlap
    for (size_t i = 0; (name = elf_section_at(&cubin->elf, i, &section)) && total <= FATBIN_MAX_BYTES; i++) {
        if (strncmp(name, prefix, strlen(prefix)) != 0 || !section.size) continue;
        if (!total) lines = read_cubin_lines(&cubin->elf);
        add_unit(code, restore_ptx(&lines, name, section));
        code->is_kept_by_cubin = true;
        total += section.size;
        while (next_list < lists.count && !keeps_ptx(lists.items[next_list])) next_list++;
        if (next_list < lists.count) add_options(code, lists.items[next_list++]);
    }
    array_free(&lists);
    cubin_lines_free(&lines);
    return total > 0;
}
