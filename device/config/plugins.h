// Loads users' plug-ins, whose policies and keys then stand beside our own for the life of the process.
#pragma once

#include "timing/policy/policy.h"

// Loading a file again does nothing.
bool plugin_load(const char *path, struct reason *why);
// Checks all that a plug-in declares, and only then adds any of it. The reason completes "the plug-in ...".
bool plugin_add(const struct tw_plugin *plugin, struct reason *why);
