// Trials of bulk copies, tensor maps and mbarriers. The same program runs on a GPU and on twinwarp, and prints how each
// trial ends.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <string>
#include <vector>

constexpr int TILE_BYTES = 20 << 10, DATA_BYTES = 64 << 10;

// The arguments of cuTensorMapEncodeTiled or, with `pixels`, of cuTensorMapEncodeIm2col.
struct Tensor {
    int type = CU_TENSOR_MAP_DATA_TYPE_UINT16;
    unsigned rank = 2;
    uint64_t offset = 1024; // in the trial's data
    cuuint64_t sizes[5] = {64, 8, 2, 2, 2}, strides[4] = {128, 1024, 2048, 4096};
    cuuint32_t box[5] = {16, 4, 1, 1, 1}, steps[5] = {1, 1, 1, 1, 1};
    int interleave = 0, swizzle = 0, promotion = 0, fill = 0;
    unsigned pixels = 0; // box[0] is then the number of channels
    int lower[3] = {}, upper[3] = {};

    int element_bytes() const;
    CUresult encode(CUtensorMap *map, uint64_t base) const;
    std::string describe() const;
};

enum Contents { COUNTING, RANDOM };

// One thread runs the body. It has registers %r, %d (64 bits), %h (16 bits) and %p with numbers, of which %r0 to %r9
// hold the arguments. %tile is in shared memory and %data in global memory. %map is the generic address of the
// tensor's map, as a parameter. The mbarrier at %barrier, which is the tile's last word, expects one arrival.
struct Trial {
    std::string name, body;
    Tensor tensor;
    int arguments[10] = {};
    Contents contents = COUNTING;
    unsigned threads = 1, blocks = 1; // that run the body; the blocks are one cluster, each with a tile of its own
};

// Ends a body: expects %r9 bytes and waits for them, or gives up. How many did not come takes the mbarrier's place.
extern const std::string await_bytes;
// Ends a body: waits for its bulk group.
extern const std::string await_group;

void run(const Trial &trial);
// For a trial that needs no kernel.
void conclude(const std::string &name, const std::string &description, int status, const void *bytes, size_t count);

std::string text(const char *format, ...) __attribute__((format(printf, 1, 2)));
// The numbers that follow depend only on the name, so that adding a trial changes no other.
void seed_with(const std::string &name);
int between(int least, int most);

// Bodies that move the box at %r0 and on, to or from %r8 bytes into the tile. %r5 and on are im2col's offsets.
std::string load_box(unsigned rank, bool is_im2col = false, const char *map = "%map");
std::string store_box(unsigned rank, bool is_im2col = false, const char *reduction = nullptr);

void encodings(), replacements(), mbarriers(), plain_copies();
void tiled_loads(), tiled_stores(), element_types(), reductions(), interleaved(), im2col_loads(), im2col_stores();
void bad_copies(), bad_boxes(), bad_maps(), bad_reductions(), clusters();
