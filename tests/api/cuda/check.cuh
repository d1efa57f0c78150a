// A small harness for CUDA test programs, which also run on real GPUs to confirm what they expect. Each case runs in a
// process of its own, since a failed kernel spoils the device. Arguments choose cases by the start of their names.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct Case {
    const char *name;
    void (*run)();
    Case *next = nullptr;
    static inline Case *first, **last = &first;
    Case(const char *name, void (*run)()) : name(name), run(run) { *last = this, last = &next; }
};

#define CASE(name)                                                                                                     \
    static void name();                                                                                                \
    static Case name##_case(#name, name);                                                                              \
    static void name()

inline int failures;

inline void check_equal(double actual, double expected, const char *text, const char *file, int line) {
    if (actual == expected || failures++ >= 20) return;
    printf("%s:%d: %s is %.12g, not %.12g\n", strrchr(file, '/') ? strrchr(file, '/') + 1 : file, line, text, actual,
           expected);
    fflush(stdout);
}

#define EQUAL(actual, expected) check_equal(double(actual), double(expected), #actual, __FILE__, __LINE__)
#define HOLDS(condition) check_equal(bool(condition), true, #condition, __FILE__, __LINE__)
#define OK(call) check_equal(call, cudaSuccess, #call, __FILE__, __LINE__)
// Also checks that the error is the thread's last one, and clears that.
#define FAILS(call, error) (check_equal(call, error, #call, __FILE__, __LINE__), EQUAL(cudaGetLastError(), error))

inline bool simulated() {
    cudaDeviceProp properties;
    return cudaGetDeviceProperties(&properties, 0) == cudaSuccess && !memcmp(properties.uuid.bytes, "twinwarp", 8);
}

// All that has gone to a captured descriptor.
inline const char *captured(int descriptor) {
    static char text[1 << 16];
    ssize_t length = pread(descriptor, text, sizeof text - 1, 0);
    text[length < 0 ? 0 : length] = '\0';
    return text;
}

// twinwarp has explained something in these words.
#define SAID(words) HOLDS(!simulated() || strstr(captured(STDERR_FILENO), words))

template <class T> T *device_array(size_t count) {
    T *array = nullptr;
    OK(cudaMalloc(&array, count * sizeof(T)));
    OK(cudaMemset(array, 0, count * sizeof(T)));
    OK(cudaDeviceSynchronize());
    return array;
}

template <class T> T *managed_array(size_t count) {
    T *array = nullptr;
    OK(cudaMallocManaged(&array, count * sizeof(T)));
    memset(array, 0, count * sizeof(T));
    return array;
}

template <class T> T fetch(const T *pointer) {
    T value{};
    OK(cudaMemcpy(&value, pointer, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

inline cudaGraph_t new_graph() {
    cudaGraph_t graph = nullptr;
    OK(cudaGraphCreate(&graph, 0));
    return graph;
}

inline cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned long long flags = 0) {
    cudaGraphExec_t executable = nullptr;
    OK(cudaGraphInstantiateWithFlags(&executable, graph, flags));
    return executable;
}

inline bool run_case(const Case &test) {
    int messages = memfd_create("stderr", 0), status = 0;
    fflush(stdout);
    if (fork() == 0) {
        dup2(messages, STDERR_FILENO);
        alarm(120);
        test.run();
        exit(failures != 0);
    }
    wait(&status);
    printf("%s %s\n", status ? "FAILED" : "ok", test.name);
    if (status) printf("status %#x; stderr:\n%s", status, captured(messages));
    close(messages);
    return !status;
}

int main(int argc, char **argv) {
    int ran = 0, failed = 0;
    for (const Case *test = Case::first; test; test = test->next) {
        bool wanted = argc == 1;
        for (int i = 1; i < argc; i++) wanted |= !strncmp(test->name, argv[i], strlen(argv[i]));
        if (wanted) ran++, failed += !run_case(*test);
    }
    return failed || !ran;
}
