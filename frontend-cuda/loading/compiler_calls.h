// What twinwarp adds to calls of NVRTC and nvJitLink. Each takes the call's arguments, and makes it.
#pragma once

struct hook;
typedef int compiler_call(const struct hook *hook, void **arguments);

// A cubin keeps its PTX only under -lineinfo, so this adds that flag, as `twinwarp run` does for nvcc. It changes no
// code.
compiler_call call_with_line_info;
// Keeps the program's texts, and has its code name them so that they can be found.
compiler_call create_with_known_source;
// These hide that from the program.
compiler_call get_log_as_given, get_log_size_as_given;

// NVIDIA's function, to be cast to its type: the hook's own for NULL, or another of the same file. May be NULL then.
typedef void compiler_function(void);
compiler_function *original_named(const struct hook *beside, const char *name);
