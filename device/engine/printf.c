// Each conversion is parsed here, since its size decides where the next argument lies, and formatted by the C library.
#include "device/engine/printf.h"

#include "base/array.h"
#include "device/output/progress.h"
#include "ir/formats/numbers.h"

#include <ctype.h>
#include <string.h>

enum {
    CUDA_MAX_ARGUMENTS = 32, // hardware prints later conversions as they are written
    MAX_TEXT_BYTES = 1 << 20,
    MAX_FIELD = 1 << 16,
    MAX_FLAGS = 7,
    NO_PRECISION = -1,
};

struct call {
    FILE *out;
    enum tw_api api;
    struct thread_memory memory;
    uint64_t arguments, offset;
    int taken;
    bool failed;
};

struct conversion {
    char flags[MAX_FLAGS + 1];
    int width, precision;
    bool width_is_argument, precision_is_argument;
    unsigned lanes; // of an OpenCL vector, or 0
    unsigned bytes; // from the length modifier, or 0
    char letter;
};

// Reads up to `limit` characters. NULL if they would fault.
static char *read_text(struct call *call, uint64_t address, size_t limit) {
    ARRAY(char) text = {0};
    for (char letter = 0; text.count < limit; *array_add(&text) = letter) {
        if (!call->memory.read(call->memory.context, address + text.count, &letter, 1)) {
            array_free(&text);
            return NULL;
        }
        if (!letter) break;
    }
    *array_add(&text) = 0;
    return text.items;
}

static uint64_t read_bits(struct call *call, uint64_t offset, unsigned bytes) {
    uint64_t bits = 0;
    call->failed |= !call->memory.read(call->memory.context, call->arguments + offset, &bits, bytes);
    return bits;
}

// Returns the offset of the next argument.
static uint64_t take_argument(struct call *call, unsigned bytes) {
    call->offset = round_up(call->offset, bytes) + bytes;
    call->taken++;
    return call->offset - bytes;
}

static int take_field(struct call *call) {
    int value = (int32_t)read_bits(call, take_argument(call, 4), 4);
    return MAX(-MAX_FIELD, MIN(value, MAX_FIELD));
}

static int parse_field(const char **text, bool *is_argument) {
    *is_argument = **text == '*';
    *text += *is_argument;
    int value = 0;
    for (; !*is_argument && isdigit((unsigned char)**text); ++*text) value = MIN(value * 10 + **text - '0', MAX_FIELD);
    return value;
}

static unsigned parse_length(const char **text) {
    static const struct {
        const char *spelling;
        unsigned bytes;
    } lengths[] = {{"hh", 1}, {"hl", 4}, {"h", 2}, {"ll", 8}, {"l", 8}, {"z", 8}, {"t", 8}, {"j", 8}, {"L", 8}};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        size_t length = strlen(lengths[i].spelling);
        if (strncmp(*text, lengths[i].spelling, length)) continue;
        *text += length;
        return lengths[i].bytes;
    }
    return 0;
}

// Parses what follows a '%'. Returns its end, or NULL if it is no conversion.
static const char *parse_conversion(const char *text, enum tw_api api, struct conversion *conversion) {
    *conversion = (struct conversion){.precision = NO_PRECISION};
    for (size_t count = 0; *text && strchr("-+ #0", *text); text++)
        if (!strchr(conversion->flags, *text)) conversion->flags[count++] = *text;
    conversion->width = parse_field(&text, &conversion->width_is_argument);
    if (*text == '.') {
        text++;
        conversion->precision = parse_field(&text, &conversion->precision_is_argument);
    }
    if (api == TW_OPENCL && *text == 'v') {
        text++;
        bool starred = false;
        unsigned lanes = conversion->lanes = parse_field(&text, &starred);
        if (lanes != 3 && (lanes < 2 || lanes > 16 || !is_power_of_two(lanes))) return NULL;
    }
    conversion->bytes = parse_length(&text);
    conversion->letter = *text;
    return *text && strchr(conversion->lanes ? "diouxXeEfFgGaA" : "diouxXeEfFgGaAcsp", *text) ? text + 1 : NULL;
}

static double real_from(uint64_t bits, unsigned bytes) {
    return format_decode(bytes == 8 ? IR_F64 : bytes == 4 ? IR_F32 : IR_F16, bits);
}

static bool is_real(char letter) { return strchr("eEfFgGaA", letter); }

// The C library's format for the conversion, which takes the width and the precision as arguments.
struct host_format {
    char text[MAX_FLAGS + sizeof "%*.*lld"];
};

static struct host_format host_format(const struct conversion *conversion, const char *length, char letter) {
    struct host_format format;
    snprintf(format.text, sizeof format.text, "%%%s*.*%.2s%c", conversion->flags, length, letter);
    return format;
}

static void print_text(struct call *call, const struct conversion *conversion, const char *text) {
    int precision = conversion->letter == 's' ? conversion->precision : NO_PRECISION;
    fprintf(call->out, strchr(conversion->flags, '-') ? "%-*.*s" : "%*.*s", conversion->width, precision, text);
}

static void print_string(struct call *call, const struct conversion *conversion, uint64_t address) {
    size_t limit = conversion->precision < 0 ? MAX_TEXT_BYTES : conversion->precision;
    char *text = address ? read_text(call, address, limit) : must_strdup("(null)");
    if (text) print_text(call, conversion, text);
    call->failed |= !text;
    free(text);
}

static void print_value(struct call *call, const struct conversion *conversion, uint64_t bits, unsigned bytes) {
    char letter = conversion->letter;
    int width = conversion->width, precision = conversion->precision;
    bool left = strchr(conversion->flags, '-');
    if (letter == 's') {
        print_string(call, conversion, bits);
    } else if (letter == 'p') {
        fprintf(call->out, left ? "%-*p" : "%*p", width, (void *)bits);
    } else if (letter == 'c') {
        fprintf(call->out, left ? "%-*c" : "%*c", width, (unsigned char)bits);
    } else if (is_real(letter)) {
        fprintf(call->out, host_format(conversion, "", letter).text, width, precision, real_from(bits, bytes));
    } else {
        unsigned unused = 64 - 8 * bytes;
        bits = strchr("di", letter) ? (uint64_t)((int64_t)(bits << unused) >> unused) : bits << unused >> unused;
        fprintf(call->out, host_format(conversion, "ll", letter).text, width, precision, bits);
    }
}

static void print_conversion(struct call *call, struct conversion *conversion) {
    if (conversion->width_is_argument) conversion->width = take_field(call);
    if (conversion->precision_is_argument) conversion->precision = take_field(call);
    unsigned lanes = conversion->lanes, bytes = conversion->bytes ?: 4;
    if (!lanes && (is_real(conversion->letter) || strchr("sp", conversion->letter))) bytes = 8;
    // A scalar has been promoted to at least an int, and a vector of three takes the room of four.
    uint64_t offset = take_argument(call, lanes ? bytes * (lanes + (lanes == 3)) : MAX(bytes, 4));
    for (unsigned lane = 0; lane < MAX(lanes, 1); lane++) {
        uint64_t bits = read_bits(call, offset + lane * bytes, bytes);
        if (call->failed) return;
        if (lane) fputc(',', call->out);
        print_value(call, conversion, bits, bytes);
    }
}

static void print_all(struct call *call, const char *text) {
    while (*text && !call->failed) {
        struct conversion conversion;
        bool has_room = call->api != TW_CUDA || call->taken < CUDA_MAX_ARGUMENTS;
        const char *end = *text == '%' && has_room ? parse_conversion(text + 1, call->api, &conversion) : NULL;
        if (end) {
            print_conversion(call, &conversion);
            text = end;
        } else {
            fputc(*text, call->out);
            text += strncmp(text, "%%", 2) ? 1 : 2;
        }
    }
}

int device_printf(FILE *out, enum tw_api api, struct thread_memory memory, uint64_t format, uint64_t arguments) {
    if (!format) return -1;
    struct call call = {.out = out, .api = api, .memory = memory, .arguments = arguments};
    progress_hide();
    char *text = read_text(&call, format, MAX_TEXT_BYTES);
    call.failed = !text;
    flockfile(out);
    if (text) print_all(&call, text);
    funlockfile(out);
    free(text);
    if (!call.failed) return api == TW_CUDA ? call.taken : 0;
    static bool warned;
    if (!warned)
        say_warning("a kernel's printf was cut short by a string or an argument that it cannot read; check that each "
                    "conversion has its argument, and that %%s gets a device pointer");
    warned = true;
    return api == TW_CUDA ? -2 : -1;
}
