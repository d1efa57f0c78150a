// What it costs to launch from the device. That needs relocatable code, which would change the other figures.
#include "../stamps.h"

constexpr int LINKS = 16;

enum Way { OWN_STREAM, FIRE_AND_FORGET, TAIL };
static const char *const way_names[] = {"own_stream", "fire_and_forget", "tail"};

__device__ cudaStream_t stream_of(Way way) {
    return way == TAIL ? cudaStreamTailLaunch : way == FIRE_AND_FORGET ? cudaStreamFireAndForget : nullptr;
}

__global__ void empty_child() {}

__global__ void launch_in_turn(Span *spans, int turns, Way way) {
    TIMED(spans, for (int i = 0; i < turns; i++) empty_child<<<1, 1, 0, stream_of(way)>>>());
}

__global__ void ask_in_turn(Span *spans, int turns) {
    TIMED(spans, for (int i = 0; i < turns; i++) keep(spans, int(cudaGetLastError())));
}

__global__ void make_streams(Span *spans, int turns) {
    cudaStream_t stream;
    TIMED(spans, for (int i = 0; i < turns; i++) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking),
          cudaStreamDestroy(stream));
}

__global__ void stamp_only(Stamp *stamp) { *stamp = {nanoseconds(), 0, nanoseconds()}; }

__global__ void descend(Stamp *stamp, int left, Way way) {
    long long start = nanoseconds();
    if (left > 1) descend<<<1, 1, 0, stream_of(way)>>>(stamp + 1, left - 1, way);
    *stamp = {start, 0, nanoseconds()};
}

__global__ void stamp_slowly(Stamp *stamp) {
    long long start = nanoseconds();
    pass_cycles(50000);
    *stamp = {start, 0, nanoseconds()};
}

__global__ void launch_siblings(Stamp *stamps, int count, Way way) {
    for (int i = 0; i < count; i++) stamp_slowly<<<1, 1, 0, stream_of(way)>>>(stamps + i);
}

__global__ void launch_one_each() { empty_child<<<1, 1, 0, cudaStreamFireAndForget>>>(); }

void measure_children() {
    Stamp *stamps = device_zeros<Stamp>(LINKS);
    for (Way way : {OWN_STREAM, FIRE_AND_FORGET, TAIL}) {
        const char *name = way_names[way];
        for (int threads : {1, 32})
            REPORT(per_turn(launch_in_turn, 1, threads, 4, way), "child.call.%s.%d", name, threads);
        for (int turn = 0; turn < 2; turn++) hold(nullptr), descend<<<1, 1>>>(stamps, LINKS, way);
        REPORT(median_gap(stamps, LINKS, &Stamp::start, &Stamp::start), "child.generation.%s", name);
        if (way == FIRE_AND_FORGET) continue;
        launch_siblings<<<1, 1>>>(stamps, LINKS, way);
        REPORT(median_gap(stamps, LINKS, &Stamp::end, &Stamp::start), "child.sibling.%s", name);
    }
    REPORT(per_turn(ask_in_turn, 1, 1, 16), "child.call.last_error");
    REPORT(per_turn(make_streams, 1, 1, 4), "child.call.stream");

    hold(nullptr), launch_siblings<<<1, 1>>>(stamps, 1, FIRE_AND_FORGET), stamp_only<<<1, 1>>>(stamps + 1);
    REPORT(median_gap(stamps, 2, &Stamp::end, &Stamp::start), "child.end_to_next_kernel");
    for (dim3 shape : {dim3(1024, 1), dim3(32, 32)}) {
        for (int turn = 0; turn < 2; turn++) {
            hold(nullptr), stamp_only<<<1, 1>>>(stamps);
            launch_one_each<<<shape.x, shape.y>>>();
            stamp_only<<<1, 1>>>(stamps + 1);
        }
        REPORT(median_gap(stamps, 2, &Stamp::end, &Stamp::start) / 1024, "child.each_of_1024.blocks_of_%d", shape.y);
    }
}
