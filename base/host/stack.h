// The program's threads and coroutines may have as little as 16 KiB of stack, and any mode of floating point.
#pragma once

enum { LARGE_STACK_BYTES = 8 << 20 };

// Calls a function on this thread, but on a stack of our own and in the default mode of floating point. For what a
// call of an API does that recurses, parses or uses other libraries.
void on_large_stack(void (*function)(void *context), void *context);
