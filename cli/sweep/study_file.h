// What a study file adds to the INI syntax: lists and command lines, with a shell's quoting.
#pragma once

#include "device/config/ini_file.h"

typedef ARRAY(const char *) texts;

// Comments are gone from the values, and quotes are still there. A failure names the file and line.
bool read_entries(const char *path, struct arena *arena, entries *found, struct reason *why);

// Splits at commas, and drops the quotes and the spaces around each item.
bool split_list(const char *value, struct arena *arena, texts *items, struct reason *why);
// Splits at spaces, with a shell's quoting and none of its expansions.
bool split_words(const char *value, struct arena *arena, texts *words, struct reason *why);
// The reverse, for a shell to read.
char *shell_quoted(struct arena *arena, const char *word);
