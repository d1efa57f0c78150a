// Instructions, registers and numbers.
#include "libraries/products/writer.h"

#include <stdarg.h>
#include <string.h>

static const struct {
    const char *type, *prefix;
} classes[] = {[PRED] = {"pred", "%p"}, [B16] = {"b16", "%h"}, [B32] = {"b32", "%r"}, [B64] = {"b64", "%d"}};

static void write_instruction(struct writer *w, reg result, const char *format, va_list arguments) {
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    const char *mark = strchrnul(text, '$');
    fprintf(w->body, "    %.*s%s%s;\n", (int)(mark - text), text, result, mark + !!*mark);
}

void emit(struct writer *w, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_instruction(w, "", format, arguments);
    va_end(arguments);
}

reg new_register(struct writer *w, enum register_class class) {
    return arena_format(&w->names, "%s%u", classes[class].prefix, w->counts[class]++);
}

reg compute(struct writer *w, enum register_class class, const char *format, ...) {
    reg result = new_register(w, class);
    va_list arguments;
    va_start(arguments, format);
    write_instruction(w, result, format, arguments);
    va_end(arguments);
    return result;
}

const char *new_label(struct writer *w) { return arena_format(&w->names, "L%u", w->labels++); }

void place_label(struct writer *w, const char *label) { fprintf(w->body, "%s:\n    .pragma \"nounroll\";\n", label); }

const char *listed(struct writer *w, const reg *registers, unsigned count) {
    if (count == 1) return *registers;
    size_t bytes = 1;
    for (unsigned i = 0; i < count; i++) bytes += strlen(registers[i]) + 2;
    char *list = ARENA_NEW(&w->names, char, bytes), *end = list;
    for (unsigned i = 0; i < count; i++) end = stpcpy(stpcpy(end, i ? ", " : "{"), registers[i]);
    *end = '}';
    return list;
}

char *module_text(const struct writer *w, const char *kernel, unsigned threads, const char *body) {
    unsigned architecture = w->variant->architecture;
    return must_format(
        ".version 8.4\n.target sm_%u%s\n.address_size 64\n"
        ".extern .shared .align 1024 .b8 shared[];\n"
        ".visible .entry %s(.param .align 64 .b8 arguments[%zu]) .maxntid %u {\n"
        "    .reg .pred %%p<%u>;\n    .reg .b16 %%h<%u>;\n    .reg .b32 %%r<%u>;\n    .reg .b64 %%d<%u>;\n"
        "%s}\n",
        architecture, w->variant->multiplier == BY_WGMMA ? "a" : "", kernel, sizeof(struct arguments), threads,
        w->counts[PRED] + 1, w->counts[B16] + 1, w->counts[B32], w->counts[B64], body);
}

const char *type_name(enum number_type type) {
#define NUMBER(name, ptx, bytes) ptx,
    return (const char *const[]){
#include "libraries/products/numbers.def"
    }[type];
#undef NUMBER
}

reg zero(struct writer *w, enum register_class class) { return compute(w, class, "mov.%s $, 0", classes[class].type); }

reg plus(struct writer *w, reg value, unsigned constant) {
    return compute(w, B32, "add.s32 $, %s, %u", value, constant);
}

reg quotient_of(struct writer *w, reg value, unsigned divisor) {
    return compute(w, B32, "shr.u32 $, %s, %d", value, __builtin_ctz(divisor));
}

reg remainder_of(struct writer *w, reg value, unsigned divisor) {
    return compute(w, B32, "and.b32 $, %s, %u", value, divisor - 1);
}

static reg convert(struct writer *w, reg value, enum number_type from, enum number_type to) {
    if (from == to) return value;
    const char *rounding = to == NUMBER_S32 ? ".rni" : from == NUMBER_F32 && to == NUMBER_F64 ? "" : ".rn";
    return compute(w, class_of(to), "cvt%s.%s.%s $, %s", rounding, type_name(to), type_name(from), value);
}

reg widen(struct writer *w, reg value, enum number_type from, enum number_type to) {
    switch (from) {
    case NUMBER_E4M3:
    case NUMBER_E5M2: {
        reg pair = compute(w, B16, "cvt.u16.u32 $, %s", value);
        return widen(w, compute(w, B32, "cvt.rn.f16x2.%sx2 $, %s", type_name(from), pair), NUMBER_F16, to);
    }
    case NUMBER_F16: return convert(w, compute(w, B32, "cvt.f32.f16 $, %s", value), NUMBER_F32, to);
    case NUMBER_BF16: return convert(w, compute(w, B32, "shl.b32 $, %s, 16", value), NUMBER_F32, to);
    case NUMBER_S8: return convert(w, value, NUMBER_S32, to); // its load has extended the sign
    default: return convert(w, value, from, to);
    }
}

reg narrow(struct writer *w, reg value, enum number_type from, enum number_type to) {
    if (to == NUMBER_S8) return compute(w, B32, "cvt.sat.s8.s32 $, %s", convert(w, value, from, NUMBER_S32));
    if (number_bytes(to) >= 4) return convert(w, value, from, to);
    value = convert(w, value, from, NUMBER_F32);
    const char *form = number_bytes(to) == 2 ? "cvt.rn.%s.f32 $, %s" : "cvt.rn.satfinite.%sx2.f32 $, 0f00000000, %s";
    return compute(w, B32, "cvt.u32.u16 $, %s", compute(w, B16, form, type_name(to), value));
}

// No access is wider than a chunk.
static void access_memory(struct writer *w, reg guard, const char *access, enum number_type type, const reg *values,
                          unsigned count, reg address) {
    unsigned bytes = number_bytes(type), at_once = MIN(count, CHUNK_BYTES / bytes);
    for (unsigned i = 0; i < count; i += at_once) {
        const char *place = arena_format(&w->names, "[%s+%u]", address, i * bytes),
                   *list = listed(w, values + i, at_once);
        bool loads = *access == 'l';
        emit(w, "%s%s %s%s.%c%u %s, %s", guard ? "@" : "", guard ?: "", access,
             (const char *[]){"", "", ".v2", "", ".v4"}[at_once], type == NUMBER_S8 ? 's' : 'b', 8 * bytes,
             loads ? list : place, loads ? place : list);
    }
}

void load(struct writer *w, reg guard, const char *access, enum number_type type, reg *values, unsigned count,
          reg address) {
    for (unsigned i = 0; i < count; i++) values[i] = guard ? zero(w, class_of(type)) : new_register(w, class_of(type));
    access_memory(w, guard, access, type, values, count, address);
}

void store(struct writer *w, reg guard, const char *access, enum number_type type, const reg *values, unsigned count,
           reg address) {
    access_memory(w, guard, access, type, values, count, address);
}
