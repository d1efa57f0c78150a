// A compressed output is a row of gzip members, each with whole lines, so that any process can add to it.
#pragma once

#include "base/util.h"

// How each of ours starts. That is too long to occur by chance, so it marks a boundary even in a damaged file.
#define MEMBER_START "\x1f\x8b\x08\0\0\0\0\0"
enum { MEMBER_START_BYTES = sizeof MEMBER_START - 1 };
// Added to zlib's window bits, it asks for gzip's framing.
enum { GZIP_BITS = 16 };

// One member, for the caller to free. `length` changes from the text's to its own.
char *gzip_member(const char *text, size_t *length);
// Nothing that follows a member which was cut short could be read. So this replaces one at the end of a file, which is
// open for reading and appending, with its whole lines. Returns false with errno.
bool gzip_mend_end(int file, size_t size);
