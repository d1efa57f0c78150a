// Device memory of which a library's call owns some elements. The others hold NaN, and must keep it. If the plug-in of
// watch.c is loaded, no kernel may so much as read them. The last owned element ends the allocation.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <dlfcn.h>
#include <vector>

enum Rights { NO_RIGHTS, READ, WRITE, READ_WRITE, SPOIL }; // the last is a flag: any value may be left there

template <class T> struct Owned {
    static inline std::vector<Owned *> all;
    const long lead; // elements before `at`
    std::vector<double> want;
    std::vector<char> rights;
    T *at = nullptr;
    long trespasses = 0;

    explicit Owned(long lead) : lead(lead), want(lead, NAN), rights(lead) {}
    Owned(const Owned &) = delete;
    ~Owned() {
        all.erase(std::remove(all.begin(), all.end(), this), all.end());
        if (at) cudaFree(at - lead);
    }

    double &operator[](long i) { return want[lead + i]; }

    // What may not be read starts as NaN too.
    void own(long i, int allowed, double value) {
        if (size_t size = lead + i + 1; size > want.size()) want.resize(size, NAN), rights.resize(size);
        rights[lead + i] = allowed;
        want[lead + i] = allowed & READ ? double(T(value)) : NAN;
    }

    T *upload() {
        std::vector<T> values(want.begin(), want.end());
        cudaMalloc(&at, values.size() * sizeof(T));
        cudaMemcpy(at, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
        all.push_back(this);
        return at += lead;
    }

    // Says what is wrong, if anything is.
    bool holds(double tolerance) {
        std::vector<T> stored(want.size());
        if (cudaMemcpy(stored.data(), at - lead, stored.size() * sizeof(T), cudaMemcpyDeviceToHost)) return !printf("a fault");
        std::vector<double> got(stored.begin(), stored.end());
        for (size_t i = 0; i < got.size(); i++)
            if (!(rights[i] & SPOIL) && (std::isnan(want[i]) ? !std::isnan(got[i]) : got[i] != want[i] && !(fabs(got[i] - want[i]) <= tolerance)))
                return !printf("%g at %ld, not %g", got[i], long(i) - lead, want[i]);
        return !trespasses || !printf("%ld accesses to what it does not own", trespasses);
    }

    static void see(uint64_t address, uint32_t bytes, bool writes) {
        for (Owned *owned : all)
            for (uint32_t offset = 0; offset < bytes; offset += sizeof(T))
                if (uint64_t i = (address + offset - uintptr_t(owned->at - owned->lead)) / sizeof(T); i < owned->want.size()) {
                    owned->trespasses += !(owned->rights[i] & (writes ? WRITE : READ));
                    if (writes && owned->rights[i] & WRITE) owned->rights[i] |= READ;
                }
    }

    // Gives false if there is such a plug-in and it is not loaded.
    static bool watch(const char *plug_in) {
        void *loaded = plug_in ? dlopen(plug_in, RTLD_NOW | RTLD_NOLOAD) : nullptr;
        if (loaded) *static_cast<decltype(&see) *>(dlsym(loaded, "watcher")) = see;
        return loaded || !plug_in;
    }
};
