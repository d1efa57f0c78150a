// What kernels print goes to the program's stdout. The engine's thread never waits for that stream's lock, since a
// thread may hold it while it waits for the kernel: the text is kept until that thread can write it.
// The caller holds the device lock.
#pragma once

#include <stdio.h>

// The stream to print to, until printed_end.
FILE *printed_begin(void);
void printed_end(FILE *stream);
// At the end of a launch, so that its text is not lost if the program is killed.
void printed_flush(void);
// For a thread of the program's. It gives up the device lock meanwhile.
void printed_write_kept(void);
