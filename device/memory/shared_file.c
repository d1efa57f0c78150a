#include "device/memory/shared_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool tw_shared_file_create(uint64_t bytes, struct tw_shared_file *file, struct reason *why) {
    int descriptor = memfd_create("twinwarp", MFD_CLOEXEC);
    struct stat status;
    if (descriptor >= 0 && !ftruncate(descriptor, (off_t)bytes) && !fstat(descriptor, &status)) {
        *file = (struct tw_shared_file){getpid(), descriptor, status.st_ino};
        return true;
    }
    because(why, "cannot make a file in memory to share: %m");
    if (descriptor >= 0) close(descriptor);
    return false;
}

void *tw_shared_file_map(struct tw_shared_file file, void *over, uint64_t bytes, struct reason *why) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", file.owner, file.descriptor);
    struct stat status;
    bool is_there = !stat(path, &status) && status.st_ino == file.inode && (uint64_t)status.st_size == bytes;
    int descriptor = is_there ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (descriptor < 0) {
        because(why, "process %d has ended, has freed what it shared, or is another user's", file.owner);
        return NULL;
    }
    void *pages = mmap(over, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | (over ? MAP_FIXED : 0), descriptor, 0);
    if (pages == MAP_FAILED) because(why, "cannot map %lu shared bytes: %m", bytes);
    close(descriptor);
    return pages == MAP_FAILED ? NULL : pages;
}

// Pages of zeros are left out, so that a vast buffer that is used sparsely stays small.
static bool copy_pages(const char *pages, uint64_t bytes, int descriptor, struct reason *why) {
    ssize_t size = getpagesize();
    for (const char *page = pages; page < pages + bytes; page += size)
        if ((*page || memcmp(page, page + 1, size - 1) != 0) && pwrite(descriptor, page, size, page - pages) != size)
            return because(why, "cannot copy %lu bytes to shared memory: %m", bytes);
    return true;
}

bool shared_file_adopt(char *pages, uint64_t bytes, struct tw_shared_file *file, struct reason *why) {
    struct tw_shared_file made;
    if (!tw_shared_file_create(bytes, &made, why)) return false;
    bool is_moved = copy_pages(pages, bytes, made.descriptor, why) && tw_shared_file_map(made, pages, bytes, why);
    if (is_moved)
        *file = made;
    else
        shared_file_close(made);
    return is_moved;
}

// The program may have closed it, and used its number again.
void shared_file_close(struct tw_shared_file file) {
    struct stat status;
    if (!fstat(file.descriptor, &status) && status.st_ino == file.inode) close(file.descriptor);
}
