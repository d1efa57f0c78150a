// The files that this process reads and writes, so that no output replaces an input, another output or a program.
// A file is known by its identity, or by its folder's if it does not exist yet, and so however its path is spelt.
// Only regular files count: nothing is lost when outputs share a terminal, a pipe or /dev/null.
#pragma once

#include "base/diag.h"

// `role` is a lasting text that precedes the path in a message, such as "the configuration".
void note_input(const char *role, const char *path);
// The files that a program's arguments name, as a whole word or after a '='.
void note_arguments(char *const *words);
// This process's, which ends in NULL.
char *const *own_command_line(void);
// Fails unless the file is apart from all that were noted or claimed before, and from stdin, stdout and stderr.
// `option` is a lasting text, such as "--stats".
bool claim_output(const char *option, const char *path, struct reason *why);
// Likewise for stdout, where that is a file.
bool claim_stdout(struct reason *why);
// Refuses a path where there is an executable, a library or a script, as after `--stats ./app input`.
bool spares_programs(const char *option, const char *path, struct reason *why);

bool is_same_file(const char *a, const char *b);
// Whether it is a name such as /dev/stdout or /dev/fd/3.
bool names_descriptor(const char *path);
// For such a name of the file that stdout or stderr goes to, that descriptor. Otherwise -1.
int stream_named_by(const char *path);

// The caller frees these two.
// For a program that may change its folder.
char *absolute_path(const char *path);
// Where the links at the end of a path lead, even if there is no file yet.
char *link_target(const char *path);
