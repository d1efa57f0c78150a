// The linker sends every launch here (--wrap), so the kernels' own sources need no change.
#include "../workloads/workload.h"
#include "meter.h"
#include <chrono>
#include <dlfcn.h>
#include <mutex>
#include <thread>

namespace {

// The counter moves about ten times a second, so power is taken between two of its steps, once it has settled.
constexpr double RUN_SECONDS = 1.15, SETTLE_SECONDS = 0.35;

struct Step {
    double seconds;
    unsigned long long millijoules;
};

void *library, *board;
FILE *rows;
const char *set, *name;
int launch_number;
std::mutex steps_lock;
std::vector<Step> &steps = *new std::vector<Step>; // the watching thread outlives static destructors

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

// NVML comes with the driver, but its header is not in every toolkit.
template <class... Arguments> void nvml(const char *function, Arguments... arguments) {
    auto call = reinterpret_cast<int (*)(Arguments...)>(library ? dlsym(library, function) : nullptr);
    int status = call ? call(arguments...) : -1;
    if (!status) return;
    fprintf(stderr, "%s failed with status %d\n", function, status);
    exit(1);
}

void watch_counter() {
    for (unsigned long long last = 0, millijoules = 0;; last = millijoules) {
        nvml("nvmlDeviceGetTotalEnergyConsumption", board, &millijoules);
        if (millijoules != last) {
            std::lock_guard<std::mutex> held(steps_lock);
            steps.push_back({now(), millijoules});
            fprintf(stderr, "counter %.4f %llu\n", steps.back().seconds, millijoules);
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

double watts_between(double from, double to) {
    std::lock_guard<std::mutex> held(steps_lock);
    const Step *first = nullptr, *last = nullptr;
    for (const Step &step : steps) {
        if (step.seconds < from || step.seconds > to) continue;
        first = first ? first : &step;
        last = &step;
    }
    return first == last ? 0 : double(last->millijoules - first->millijoules) / 1000 / (last->seconds - first->seconds);
}

template <class Launch> void measure(Launch launch) {
    double start = now();
    long count = 0;
    for (; now() < start + RUN_SECONDS; count++) CHECK(launch());
    unsigned megahertz = 0, celsius = 0;
    const int SM_CLOCK = 1, DIE = 0;
    CHECK(cudaDeviceSynchronize());
    double end = now();
    nvml("nvmlDeviceGetClockInfo", board, SM_CLOCK, &megahertz);
    nvml("nvmlDeviceGetTemperature", board, DIE, &celsius);
    fprintf(stderr, "ran %s from %.4f to %.4f\n", name, start, end);
    fprintf(rows, "%s,%s,%d,%.1f,%.2f,%u,%u\n", set, name, launch_number++, watts_between(start + SETTLE_SECONDS, end),
            (end - start) * 1e6 / double(count), megahertz, celsius);
    fflush(rows);
}

} // namespace

void meter_start(const char *path) {
    rows = fopen(path, "w");
    if (!rows) {
        perror(path);
        exit(1);
    }
    fputs("set,name,launch,watts,microseconds,sm_mhz,celsius\n", rows);
    library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    nvml("nvmlInit_v2");
    nvml("nvmlDeviceGetHandleByIndex_v2", 0U, &board);
    std::thread(watch_counter).detach();
}

void meter_label(const char *new_set, const char *new_name) {
    set = new_set;
    name = new_name;
    launch_number = 0;
}

extern "C" cudaError_t real_launch(void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared,
                                   cudaStream_t stream) asm("__real_" LAUNCH_FUNCTION);
extern "C" cudaError_t repeat_launch(void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared,
                                     cudaStream_t stream) asm("__wrap_" LAUNCH_FUNCTION);

cudaError_t repeat_launch(void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t stream) {
    auto launch = [&] { return real_launch(kernel, grid, block, arguments, shared, stream); };
    CHECK(launch());
    if (rows)
        measure(launch);
    else
        CHECK(launch());
    return cudaDeviceSynchronize();
}
