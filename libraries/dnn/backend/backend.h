// cuDNN's backend interface, in which all is a descriptor with attributes. The numbers are cuDNN's.
#pragma once

#include "libraries/dnn/convolution/convolution.h"

enum descriptor_kind {
    KIND_POINTWISE,
    KIND_CONVOLUTION,
    KIND_ENGINE,
    KIND_ENGINECFG,
    KIND_ENGINEHEUR,
    KIND_EXECUTION_PLAN,
    KIND_INTERMEDIATE_INFO,
    KIND_KNOB_CHOICE,
    KIND_KNOB_INFO,
    KIND_LAYOUT_INFO,
    KIND_FORWARD_OPERATION,
    KIND_FILTER_OPERATION,
    KIND_DATA_OPERATION,
    KIND_POINTWISE_OPERATION,
    KIND_OPERATIONGRAPH = 15,
    KIND_VARIANT_PACK,
    KIND_TENSOR,
};

enum attribute_type {
    TYPE_HANDLE,
    TYPE_DATA_TYPE,
    TYPE_BOOLEAN,
    TYPE_INT64,
    TYPE_FLOAT,
    TYPE_REAL,
    TYPE_VOID_PTR,
    TYPE_CONVOLUTION_MODE,
    TYPE_HEUR_MODE,
    TYPE_NAN_PROPAGATION = 10,
    TYPE_NUMERICAL_NOTE,
    TYPE_POINTWISE_MODE = 14,
    TYPE_DESCRIPTOR,
    TYPE_BEHAVIOR_NOTE = 19,
};

enum attribute_name {
#define ATTRIBUTE(kind, name, number, type, use) kind##_##name = (number),
#include "libraries/dnn/backend/attributes.def"
#undef ATTRIBUTE
};

union value {
    int64_t whole; // also an enumerator, a flag or an address
    double real;
    struct descriptor *descriptor;
};

struct attribute {
    enum attribute_name name;
    bool holds_descriptors;
    ARRAY(union value) values;
};

// It has its own copy of each descriptor in its attributes, so the program may destroy those.
struct descriptor {
    enum descriptor_kind kind;
    bool is_final;
    ARRAY(struct attribute) attributes;
};

// attributes.c. An attribute that has not been set has no values.

size_t value_count(const struct descriptor *descriptor, enum attribute_name name);
// These give 0, `otherwise` or an empty descriptor for a value that is absent.
int64_t whole_at(const struct descriptor *descriptor, enum attribute_name name, size_t index);
double real_of(const struct descriptor *descriptor, enum attribute_name name, double otherwise);
const struct descriptor *part_at(const struct descriptor *descriptor, enum attribute_name name, size_t index);
static inline int64_t whole_of(const struct descriptor *descriptor, enum attribute_name name) {
    return whole_at(descriptor, name, 0);
}
static inline const struct descriptor *part_of(const struct descriptor *descriptor, enum attribute_name name) {
    return part_at(descriptor, name, 0);
}

void add_value(struct descriptor *descriptor, enum attribute_name name, union value value);
void add_part(struct descriptor *descriptor, enum attribute_name name, const struct descriptor *part);
void clear_attribute(struct descriptor *descriptor, enum attribute_name name);
void clear_descriptor(struct descriptor *descriptor);
// `to` has no attributes.
void copy_descriptor(struct descriptor *to, const struct descriptor *from);

// graph.c

// Without a variant pack its arrays have no addresses.
struct convolution convolution_of_graph(struct call *call, const struct descriptor *graph,
                                        const struct descriptor *pack);

// engines.c

// Checks what is particular to its kind, and works out its results.
void finalise(struct call *call, struct descriptor *descriptor);
void execute(struct call *call, const struct descriptor *plan, const struct descriptor *pack);
