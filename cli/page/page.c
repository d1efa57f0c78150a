#include "cli/page/page.h"

#include <stdio.h>
#include <string.h>

EMBED_TEXT(chart_library, CHART_JS);
EMBED_TEXT(page_style, "cli/page/page.css");
EMBED_TEXT(page_script, "cli/page/page.js");

enum { SIGNIFICANT_DIGITS = 12 };

static void write_html_text(FILE *out, const char *text) {
    for (; *text; text++)
        if (*text == '<' || *text == '&')
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text, out);
}

// In JSON a '<' can only be within a string. Without any, no text can end the element or open a comment.
static int write_json_text(const char *text, size_t length, void *out) {
    const char *end = text + length;
    for (const char *angle; (angle = memchr(text, '<', end - text)); text = angle + 1) {
        fwrite(text, 1, angle - text, out);
        fputs("\\u003c", out);
    }
    fwrite(text, 1, end - text, out);
    return 0;
}

static void write_json(FILE *out, json_t *value, size_t flags) {
    json_dump_callback(value, write_json_text, out, flags | JSON_COMPACT | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
    json_decref(value);
}

void page_value(FILE *out, size_t position, json_t *value) {
    if (position) fputc(',', out);
    write_json(out, value, 0);
}

void page_open_list(FILE *out, size_t position, json_t *object, const char *field) {
    fputs(position ? ",{" : "{", out);
    write_json(out, object, JSON_EMBED);
    fprintf(out, ",\"%s\":[", field);
}

void page_next_list(FILE *out, const char *field) { fprintf(out, "],\"%s\":[", field); }

void page_close_list(FILE *out) { fputs("]}", out); }

static void write_page(FILE *out, const void *context) {
    const struct page *page = context;
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" "
          "content=\"default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n<title>",
          out);
    write_html_text(out, page->title);
    fprintf(out, "</title>\n<style>\n%s</style>\n<body>\n<noscript>This page needs JavaScript.</noscript>\n",
            page_style);
    fputs("<script type=\"application/json\" id=\"data\">", out);
    page->write_data(out, page->context);
    fprintf(out, "</script>\n<script>\n%s\n</script>\n<script>\n%s\n%s</script>\n</html>\n", chart_library, page_script,
            page->script);
}

bool page_write(const char *path, struct page page, struct reason *why) {
    return write_whole(path, write_page, &page, why);
}
