// Usage: trials GROUP [-v]. With -v it also prints each trial's arguments and the bytes that it changed, so that the
// GPU and twinwarp can be compared in full.
#include "trial.h"

#include <cstdarg>
#include <cstring>
#include <map>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_verbose;
static uint64_t random_state;
// A fault spoils the process, so another takes over, and skips the trials that are done.
static unsigned *trials_done, trials_seen;
constexpr int SPOILED = 3, MOST_BLOCKS = 4;

std::string text(const char *format, ...) {
    char buffer[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer, sizeof buffer, format, arguments);
    va_end(arguments);
    return buffer;
}

static uint64_t digest(const void *bytes, size_t count) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < count; i++) hash = (hash ^ static_cast<const uint8_t *>(bytes)[i]) * 0x100000001b3;
    return hash;
}

void seed_with(const std::string &name) { random_state = digest(name.data(), name.size()); }

int between(int least, int most) {
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return least + int((random_state >> 32) % (most - least + 1));
}

static void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    fprintf(stderr, "%s\n", cudaGetErrorName(status));
    exit(EXIT_FAILURE);
}

int Tensor::element_bytes() const { return "\1\2\4\4\10\10\2\4\10\2\4\4\4"[type]; }

CUresult Tensor::encode(CUtensorMap *map, uint64_t base) const {
    void *address = reinterpret_cast<void *>(base + offset);
    auto layout = CUtensorMapInterleave(interleave);
    if (pixels)
        return cuTensorMapEncodeIm2col(map, CUtensorMapDataType(type), rank, address, sizes, strides, lower, upper,
                                       box[0], pixels, steps, layout, CUtensorMapSwizzle(swizzle),
                                       CUtensorMapL2promotion(promotion), CUtensorMapFloatOOBfill(fill));
    return cuTensorMapEncodeTiled(map, CUtensorMapDataType(type), rank, address, sizes, strides, box, steps, layout,
                                  CUtensorMapSwizzle(swizzle), CUtensorMapL2promotion(promotion),
                                  CUtensorMapFloatOOBfill(fill));
}

template <class T> static std::string listed(const char *name, const T *values, int count) {
    std::string list = text(" %s=", name);
    for (int i = 0; i < count; i++) list += std::to_string(values[i]) + ",";
    return list;
}

std::string Tensor::describe() const {
    int axes = std::min(rank, 5U);
    return text("type=%d rank=%u offset=%lu interleave=%d swizzle=%d promotion=%d fill=%d", type, rank, offset,
                interleave, swizzle, promotion, fill) +
           listed("sizes", sizes, axes) + listed("strides", strides, axes - 1) + listed("box", box, pixels ? 1 : axes) +
           listed("steps", steps, axes) +
           (pixels ? text(" pixels=%u", pixels) + listed("lower", lower, axes - 2) + listed("upper", upper, axes - 2)
                   : "");
}

static void print_changes(const uint8_t *before, const uint8_t *after, size_t count) {
    for (size_t at = 0; at < count; at += 16) {
        if (before && !memcmp(before + at, after + at, 16)) continue;
        printf("  %05zx:", at);
        for (int i = 0; i < 16; i += 2) printf(" %02x%02x", after[at + i + 1], after[at + i]);
        printf("\n");
    }
}

static void print_outcome(const std::string &name, const std::string &description, int status, const void *bytes,
                          size_t count) {
    if (status)
        printf("%s error %d\n", name.c_str(), status);
    else
        printf("%s %08x\n", name.c_str(), unsigned(digest(bytes, count) >> 32));
    if (is_verbose) printf("  %s\n", description.c_str());
    ++*trials_done;
}

void conclude(const std::string &name, const std::string &description, int status, const void *bytes, size_t count) {
    if (trials_seen++ < *trials_done) return;
    print_outcome(name, description, status, bytes, count);
    if (is_verbose && !status) print_changes(nullptr, static_cast<const uint8_t *>(bytes), count);
}

// It finds what is missing by taking too much off the count, and adding to it until the phase ends.
const std::string await_bytes = R"(mbarrier.arrive.expect_tx.shared.b64 _, [%barrier], %r9; mov.u32 %r30, %clock;
poll: mbarrier.try_wait.parity.shared.b64 %p7, [%barrier], 0; mov.u32 %r31, %clock; sub.u32 %r31, %r31, %r30;
setp.lt.and.u32 %p6, %r31, 100000, !%p7; @%p6 bra poll;
selp.u32 %r30, 1, 0, %p7; @%p7 mbarrier.arrive.shared.b64 _, [%barrier];
mbarrier.test_wait.parity.shared.b64 %p7, [%barrier], %r30; @%p7 bra counted;
mov.u32 %missing, 32768; mbarrier.complete_tx.relaxed.cta.shared.b64 [%barrier], %missing;
count: mbarrier.expect_tx.relaxed.cta.shared.b64 [%barrier], 8; sub.u32 %missing, %missing, 8;
mbarrier.test_wait.parity.shared.b64 %p7, [%barrier], %r30; @!%p7 bra count;
counted:
)";
const std::string await_group = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;\n";

static const char *const kernel_text = R"(.version 8.7
.target sm_90a
.address_size 64
.visible .entry trial(.param .align 64 .b8 map[128], .param .u64 data, .param .align 4 .b8 arguments[40]) %s {
.reg .b32 %%r<32>, %%tile, %%barrier, %%missing, %%t, %%at, %%word<4>; .reg .b16 %%h<4>; .reg .pred %%p<8>, %%more;
.reg .b64 %%d<16>, %%data, %%map, %%saved, %%from;
.shared .align 1024 .b8 tile[%d];
ld.param.u64 %%data, [data]; mov.u64 %%map, map; cvta.param.u64 %%map, %%map;
mov.u32 %%tile, tile; add.u32 %%barrier, %%tile, %d; mov.u32 %%t, %%tid.x; mov.u32 %%missing, 0;
mov.u32 %%at, %%ctaid.x; mad.wide.u32 %%saved, %%at, %d, %%data; mad.wide.u32 %%saved, %%t, 16, %%saved;
%s
%s ld.global.v4.b32 {%%word0, %%word1, %%word2, %%word3}, [%%from];
st.shared.v4.b32 [%%at], {%%word0, %%word1, %%word2, %%word3}; %s
bar.sync 0; setp.eq.u32 %%more, %%t, 0; @%%more mbarrier.init.shared.b64 [%%barrier], 1;
fence.proxy.async; %s
setp.ge.u32 %%more, %%t, %u; @%%more bra done;
%s
done: %s
setp.eq.u32 %%more, %%t, 0; @%%more mbarrier.inval.shared.b64 [%%barrier];
@%%more st.shared.v2.b32 [%%barrier], {%%missing, %%t}; barrier.sync 0;
%s ld.shared.v4.b32 {%%word0, %%word1, %%word2, %%word3}, [%%at];
st.global.v4.b32 [%%from], {%%word0, %%word1, %%word2, %%word3}; %s
})";

static std::string ptx_of(const Trial &trial) {
    std::string arguments, cluster = trial.blocks > 1 ? text(".reqnctapercluster %u", trial.blocks) : "";
    for (int i = 0; i < 10; i++) arguments += text("ld.param.b32 %%r%d, [arguments+%d];", i, 4 * i);
    auto open = [](const char *label) {
        return text("add.u64 %%from, %%saved, %d; mad.lo.u32 %%at, %%t, 16, %%tile; %s:", DATA_BYTES, label);
    };
    auto close = [](const char *label) {
        return text("add.u64 %%from, %%from, 2048; add.u32 %%at, %%at, 2048; setp.lt.u32 %%more, %%at, %%barrier;"
                    "@%%more bra %s;",
                    label);
    };
    const char *meet = trial.blocks > 1 ? "barrier.cluster.arrive; barrier.cluster.wait;" : "barrier.sync 0;";
    std::vector<char> ptx(1 << 14);
    snprintf(ptx.data(), ptx.size(), kernel_text, cluster.c_str(), TILE_BYTES, TILE_BYTES - 8, TILE_BYTES,
             arguments.c_str(), open("fill").c_str(), close("fill").c_str(), meet, trial.threads, trial.body.c_str(),
             meet, open("save").c_str(), close("save").c_str());
    return ptx.data();
}

// The data, and then each block's tile. Random halves are often those of zeros, denormals, infinities and NaNs.
static std::vector<uint16_t> first_contents(const Trial &trial) {
    static const uint16_t special[] = {0, 0, 0x8000, 1, 0x7c00, 0xfc00, 0x7f80, 0x7ff0, 0xffff, 0x1000, 0x3000, 0x7f7f};
    std::vector<uint16_t> halves((DATA_BYTES + trial.blocks * TILE_BYTES) / 2);
    seed_with(trial.name);
    for (size_t i = 0; i < halves.size(); i++)
        halves[i] = trial.contents == COUNTING ? i : between(0, 2) ? between(0, 0xffff) : special[between(0, 11)];
    return halves;
}

void run(const Trial &trial) {
    if (trials_seen++ < *trials_done) return;
    static std::map<std::string, cudaKernel_t> kernels;
    static char *data;
    if (!data) check(cudaMalloc(&data, DATA_BYTES + MOST_BLOCKS * TILE_BYTES));
    std::string ptx = ptx_of(trial);
    cudaKernel_t &kernel = kernels[ptx];
    if (cudaLibrary_t library; !kernel) {
        check(cudaLibraryLoadData(&library, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
        check(cudaLibraryGetKernel(&kernel, library, "trial"));
    }
    std::vector<uint16_t> before = first_contents(trial), after(before.size());
    size_t bytes = 2 * before.size();
    check(cudaMemcpy(data, before.data(), bytes, cudaMemcpyHostToDevice));
    CUtensorMap map;
    const void *parameters[] = {&map, &data, trial.arguments};
    int status = trial.tensor.encode(&map, reinterpret_cast<uint64_t>(data));
    bool is_launched = !status;
    if (is_launched) {
        status = cudaLaunchKernel(kernel, trial.blocks, 128, const_cast<void **>(parameters), 0, nullptr);
        if (!status) status = cudaMemcpy(after.data(), data, bytes, cudaMemcpyDeviceToHost);
    }
    print_outcome(trial.name, trial.tensor.describe() + listed("arguments", trial.arguments, 10), status, after.data(),
                  bytes);
    if (is_verbose && !status)
        print_changes(reinterpret_cast<uint8_t *>(before.data()), reinterpret_cast<uint8_t *>(after.data()), bytes);
    fflush(stdout);
    if (is_launched && status) _exit(SPOILED);
}

int main(int argc, char **argv) {
#define GROUP(name)                                                                                                    \
    { #name, name }
    const std::map<std::string, void (*)()> groups = {
        GROUP(encodings),   GROUP(replacements), GROUP(mbarriers),      GROUP(plain_copies),
        GROUP(tiled_loads), GROUP(tiled_stores), GROUP(element_types),  GROUP(reductions),
        GROUP(interleaved), GROUP(im2col_loads), GROUP(im2col_stores),  GROUP(bad_copies),
        GROUP(bad_boxes),   GROUP(bad_maps),     GROUP(bad_reductions), GROUP(clusters)};
    if (argc < 2 || !groups.count(argv[1])) {
        for (const auto &group : groups) puts(group.first.c_str());
        return argc > 1;
    }
    is_verbose = argc > 2;
    trials_done = static_cast<unsigned *>(
        mmap(nullptr, sizeof *trials_done, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    for (int status; fork();) {
        wait(&status);
        if (!WIFEXITED(status) || WEXITSTATUS(status) != SPOILED) return status != 0;
    }
    check(cudaFree(nullptr));
    groups.at(argv[1])();
}
