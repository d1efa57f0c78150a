// The data that the report's page draws. All analysis and wording happens here, and the scripts only lay it out.
#pragma once

#include "cli/page/page.h"
#include "cli/pairing/pairing.h"

// Each figure's section, label and key. A kernel's figures are in this order.
json_t *figure_headings(void);
void write_file_part(FILE *out, size_t position, const struct recording *recording, const char *letter);
json_t *kernel_part(const struct recording *recording, const struct kernel_group *group, const char *short_name);
// Each figure's value and text, or null where the records do not give it.
json_t *figures_part(const struct measures *measures);
void write_comparison_part(FILE *out, size_t position, const struct pairing *pairing);

// Frees the text.
json_t *taken_text(char *text);
