// What the parts of cuDNN share. Each function here reports a mistake through its `call`, and then gives back something
// harmless, so that a caller need not test after each step.
#pragma once

#include "base/embed.h"
#include "libraries/dnn/kernels/walk.h"
#include "libraries/handles.h"
#include "libraries/products/product.h"

typedef enum { DNN_OK, DNN_BAD_PARAMETER = 2000, DNN_NOT_SUPPORTED = 3000, DNN_EXECUTION_FAILED = 5000 } dnn_status;

#define UNUSED __attribute__((unused))
#define REQUIRE(call, condition, ...) call_check(call, condition, CALL_INVALID, __VA_ARGS__)
#define SUPPORT(call, condition, ...) call_check(call, condition, CALL_UNSUPPORTED, __VA_ARGS__)
// Through a pointer that the program gave for a result.
#define GIVE(call, place, value)                                                                                       \
    (void)(REQUIRE(call, place, "a pointer for a result is NULL") && (*(place) = (value), true))

// handle.c

struct dnn_handle {
    cuda_handle stream;
};

// A call that runs no kernel is just `{.name = __func__}`, and ends with dnn_outcome.
struct call dnn_begin(const struct dnn_handle *handle, const char *name);
dnn_status dnn_end(struct call *call);
dnn_status dnn_outcome(const struct call *call);
bool is_handle(struct call *call, const struct dnn_handle *handle);

// Several results, through a pointer for each or into one list.
void give_each(struct call *call, int *const *places, const int *values, int count);
void give_list(struct call *call, int *list, const int *values, int count);

bool is_live(struct call *call, const struct handles *kind, const void *object);
// A new object is all zeros.
dnn_status create_object(const char *name, struct handles *kind, void **object, size_t bytes);
dnn_status destroy_object(const char *name, struct handles *kind, void *object);
#define OBJECT_KIND(Name, type, kind)                                                                                  \
    EXPORT dnn_status cudnnCreate##Name(void **object) {                                                               \
        return create_object(__func__, &kind, object, sizeof(type));                                                   \
    }                                                                                                                  \
    EXPORT dnn_status cudnnDestroy##Name(void *object) { return destroy_object(__func__, &kind, object); }

// array.c

enum { IMAGE, CHANNEL, FIRST_SIDE }; // a tensor's dimensions. A filter's first two are its outputs and its inputs.

// A tensor or a filter. Past its rank, extents are 1. The stride of an extent of 1 is 0, so that it is broadcast.
struct array {
    enum number_type type;
    unsigned rank;
    int64_t extents[MOST_RANK], strides[MOST_RANK];
    uint64_t address; // 0 if it is absent, or only described
    cl_mem buffer;
};

enum { DATA_FLOAT, DATA_DOUBLE, DATA_HALF, DATA_BFLOAT16 = 9 }; // cuDNN's data types
enum number_type number_type_of(struct call *call, int data_type);
struct array array_of(struct call *call, int data_type, int64_t rank, const int64_t *extents, const int64_t *strides);
// The elements from its first to its last.
uint64_t array_span(const struct array *array);
// Checks that its memory is there.
struct array array_at(struct call *call, struct array array, const void *pointer);
static inline enum number_type scale_type_of(enum number_type type) { return type == NUMBER_F64 ? type : NUMBER_F32; }
// cuDNN's alpha or beta, which is a double for an array of doubles and otherwise a float.
double scale_for(struct call *call, const struct array *array, const void *scale);
struct blend blend_for(struct call *call, const struct array *array, const void *alpha, const void *beta);
// They may differ in the sides of their images.
void require_same_planes(struct call *call, const struct array *a, const struct array *b);
// Each of its extents is 1 or the whole's.
void require_broadcast(struct call *call, const struct array *part, const struct array *whole);

// descriptors.c

struct tensor_descriptor {
    int data_type, rank, format; // only a filter keeps its format
    int extents[MOST_RANK], strides[MOST_RANK];
};

typedef const struct tensor_descriptor *described;

struct array described_tensor(struct call *call, described descriptor);
struct array described_filter(struct call *call, described descriptor);
struct array tensor_at(struct call *call, described descriptor, const void *pointer);
// One that must have the model's type and extents.
struct array tensor_like(struct call *call, const struct array *model, described descriptor, const void *pointer);
// Makes it a packed tensor, in the order of its dimensions.
void describe_tensor(struct call *call, struct tensor_descriptor *descriptor, int data_type, int rank,
                     const int *extents);

// slides.c

void check_slides(struct call *call, const struct slide *slides, int64_t sides);
// Fills all MOST_SIDES.
void read_slides(struct call *call, struct slide *slides, int sides, const int *paddings, const int *strides,
                 const int *dilations);
void give_slides(struct call *call, const struct slide *slides, int sides, int *paddings, int *strides, int *dilations);
// How many places a window has along a side. It is 0 if the window does not fit.
int64_t slide_places(struct slide slide, int64_t extent, int64_t window);

// activation.c

struct activation_form;

// Of an activation that is fused with other work: whether it is ReLU. The only other choice is the identity.
bool is_rectifier(struct call *call, const struct activation_form *descriptor);

// launch.c

// An OpenCL program. The lock of the call guards it.
struct kernels {
    const char *header, *text;
    const char *sources[6];
    char options[128];
    struct stand_in stand_in;
};

// Defines `kernels` from two files in kernels/: the kernels, and a header with what they share with the host.
#define KERNELS_FROM(name)                                                                                             \
    EMBED_TEXT(name##_header, "libraries/dnn/kernels/" #name ".h");                                                    \
    EMBED_TEXT(name##_text, "libraries/dnn/kernels/" #name ".cl");                                                     \
    static struct kernels kernels = {name##_header, .text = name##_text}
#define VALUE(variable)                                                                                                \
    { sizeof(variable), &(variable) }

// Until the call ends, LAUNCH runs those kernels, with the types `number` and `result`.
void use_kernels(struct call *call, struct kernels *kernels, enum number_type number, enum number_type result);

// The kernels count in 32 bits.
bool require_narrow(struct call *call, uint64_t elements);
// A walk starts with a count of 1.
void walk_add(struct walk *walk, int64_t extent, struct forms steps);
// Through those extents, with a form for each list of strides. The dimensions where `kept` is over 1 are kept.
struct shares walks_over(struct call *call, const int64_t *extents, const int64_t *kept,
                         const int64_t *const strides[FORMS]);
#define WALKS(call, extents, kept, ...) walks_over(call, extents, kept, (const int64_t *[FORMS]){__VA_ARGS__})
#define WALK(call, extents, ...) WALKS(call, extents, extents, __VA_ARGS__).kept
// Strides for the forms that give one index, and the start of an image's channel.
#define COORDINATE(dimension) ((const int64_t[MOST_RANK]){[dimension] = 1})
#define PLANE_STRIDES(array) ((const int64_t[MOST_RANK]){(array)->strides[IMAGE], (array)->strides[CHANNEL]})
// Given its walks, divides the work so that a thread has about so many items, or more if the parts run out.
void share_out(struct shares *shares, uint64_t items, unsigned most_parts);
size_t share_threads(const struct shares *shares);
