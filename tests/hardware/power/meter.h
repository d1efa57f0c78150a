// Measures the board's power while each launch of the program is repeated.
#pragma once

// From now on, launches repeat for over a second and each appends a row to the file. Until then they run twice, which
// is enough for a simulator to show one with warm caches.
void meter_start(const char *path);
// Names the launches that follow.
void meter_label(const char *set, const char *name);
