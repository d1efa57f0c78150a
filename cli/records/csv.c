#include "cli/records/csv.h"

#include <math.h>
#include <string.h>

static void begin_field(struct csv *csv) {
    if (csv->row_has_begun) fputc(',', csv->out);
    csv->row_has_begun = true;
}

void csv_text(struct csv *csv, const char *text) {
    begin_field(csv);
    if (!text || !*text) return;
    // Spreadsheets skip white space before they look for a formula, and some split at semicolons or tabs.
    char first = text[strspn(text, " \t\r\n")];
    bool is_formula = first && strchr("=+-@", first), is_quoted = is_formula || strpbrk(text, ",;\"\t\r\n");
    if (is_quoted) fputs(is_formula ? "\"'" : "\"", csv->out);
    for (; *text; text++) {
        if (*text == '"') fputc('"', csv->out);
        fputc(*text, csv->out);
    }
    if (is_quoted) fputc('"', csv->out);
}

void csv_number(struct csv *csv, double number) {
    begin_field(csv);
    if (isfinite(number)) fprintf(csv->out, "%.15g", number);
}

void csv_end_row(struct csv *csv) {
    fputc('\n', csv->out);
    csv->row_has_begun = false;
}
