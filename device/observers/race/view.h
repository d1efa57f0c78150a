// A view says which accesses of other threads happened before some point: for each thread, those with a stamp below a
// bound. Views never change and share their common parts, so passing one among a million threads stays cheap.
// NULL is the empty view. Whoever gets one from these functions drops it.
#pragma once

#include "ir/ir.h"

enum { WHOLE_BLOCK = 255 }; // in place of a warp's number

struct view;

struct view *view_of_warp(uint32_t block, unsigned warp, const uint32_t bounds[WARP_LANES]);
struct view *view_hold(struct view *view);
void view_drop(struct view *view);
// Makes `*view` cover all that `other` does.
void view_add(struct view **view, struct view *other);
// The same between a thread's view and that of a flag, which only ever grows. `flag` is a number for it alone, or 0.
// What has once been part of the flag's view is not looked at again, so a thread's try at a lock costs what is new.
void view_release(struct view **of_flag, struct view *known, uint64_t flag);
void view_acquire(struct view **known, struct view *of_flag, uint64_t flag);
void view_assign(struct view **view, struct view *other);
bool view_covers(const struct view *view, uint32_t block, unsigned warp, unsigned lane, uint32_t stamp);
