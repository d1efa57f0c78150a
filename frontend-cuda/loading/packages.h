// Advice on files that users install and do not build, for which a compiler's option is no help.
#pragma once

enum obstacle { HAS_NO_PTX, HAS_EMPTY_KERNEL, NEEDS_PRIVATE_INTERFACE };

// NULL if the file is of no package that is known for that obstacle.
const char *advice_on_package(const char *path, enum obstacle obstacle);
