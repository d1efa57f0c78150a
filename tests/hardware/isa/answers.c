// Recordings and dumps.
#include "tests/hardware/isa/isa.h"

#include <string.h>

unsigned recorded_cases(const struct form *form) { return form->sources[1] ? 2048 : 512; }

uint32_t digest(const struct form *form, const struct table *table) {
    uint64_t state = 0;
    for (unsigned i = 0; i < RESULTS; i++)
        for (unsigned number = 0; form->results[i] && number < CASES; number++) {
            state = (state + table->results[i][number] + 1) * 0x9e3779b97f4a7c15U;
            state ^= state >> 29;
        }
    return state >> 32;
}

void write_answer(FILE *out, const struct form *form, const struct table *table) {
    fprintf(out, "%s\t", form->text);
    if (!is_approximate(form)) fprintf(out, "%08x", digest(form, table));
    for (unsigned number = 0; is_approximate(form) && number < recorded_cases(form); number++)
        fprintf(out, "%s%lx", number ? " " : "", table->results[0][number]);
    fputc('\n', out);
}

// A line with the form's text, a line with a count of bytes, and those bytes.
void write_dump(FILE *out, const struct form *form, const struct table *table) {
    size_t bytes = 0;
    for (unsigned i = 0; i < RESULTS; i++) bytes += form->results[i] ? sizeof table->results[i] : 0;
    fprintf(out, "%s\n%zu\n", form->text, bytes);
    for (unsigned i = 0; i < RESULTS; i++)
        if (form->results[i]) fwrite(table->results[i], sizeof table->results[i], 1, out);
}

bool read_dump(FILE *in, const struct form *form, struct table *table) {
    char text[1024], bytes[32];
    while (fgets(text, sizeof text, in) && fgets(bytes, sizeof bytes, in)) {
        text[strcspn(text, "\n")] = 0;
        if (strcmp(text, form->text) != 0) {
            fseek(in, strtol(bytes, NULL, 10), SEEK_CUR);
            continue;
        }
        for (unsigned i = 0; i < RESULTS; i++)
            if (form->results[i] && !fread(table->results[i], sizeof table->results[i], 1, in)) return false;
        return true;
    }
    rewind(in);
    return false;
}
