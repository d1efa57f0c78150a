// Which sanitizer this build has. GCC and clang each say so in their own way.
#pragma once

#ifdef __has_feature
#define HAS_ASAN __has_feature(address_sanitizer)
#define HAS_TSAN __has_feature(thread_sanitizer)
#elif defined __SANITIZE_ADDRESS__
#define HAS_ASAN 1
#define HAS_TSAN 0
#elif defined __SANITIZE_THREAD__
#define HAS_ASAN 0
#define HAS_TSAN 1
#else
#define HAS_ASAN 0
#define HAS_TSAN 0
#endif
