#include "frontend-opencl/program/protocol.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

bool mentions_clock(const char *text, size_t size) {
    return memmem(text, size, "__TIME", strlen("__TIME")) || memmem(text, size, "__DATE__", strlen("__DATE__"));
}

char *fingerprint_path(const char *path) {
    struct stat status;
    if (stat(path, &status)) return must_strdup("absent");
    if (S_ISDIR(status.st_mode)) return must_strdup("folder");
    if (!S_ISREG(status.st_mode)) return NULL;

    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return NULL;
    size_t size;
    char *text = read_file(file, &size), *fingerprint = NULL;
    close(file);
    if (text && !mentions_clock(text, size))
        fingerprint =
            must_format("%zu %lx %lx", size, crc32_z(0, (Bytef *)text, size), adler32_z(1, (Bytef *)text, size));
    free(text);
    return fingerprint;
}
