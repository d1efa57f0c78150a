// The cudnnBackend calls.
#include "libraries/dnn/backend/backend.h"

#include <string.h>

enum use { REQUIRED, OPTIONAL, RESULT };
enum { MOST_VALUES = 1024 };

static const struct attribute_form {
    const char *title;
    enum descriptor_kind kind;
    enum attribute_name name;
    enum attribute_type type;
    enum use use;
} forms[] = {
#define ATTRIBUTE(kind, name, number, type, use) {#name, KIND_##kind, kind##_##name, TYPE_##type, use},
#include "libraries/dnn/backend/attributes.def"
};

static struct handles descriptors = {.what = "a backend descriptor"};

EXPORT dnn_status cudnnBackendCreateDescriptor(unsigned kind, struct descriptor **descriptor) {
    struct call call = {.name = __func__};
    if (!SUPPORT(&call, kind <= KIND_POINTWISE_OPERATION || (kind >= KIND_OPERATIONGRAPH && kind <= KIND_TENSOR),
                 "twinwarp's graphs have only convolutions, and no descriptor of type %u. If this is PyTorch's "
                 "attention, choose another backend for it",
                 kind))
        return dnn_outcome(&call);
    dnn_status status = create_object(__func__, &descriptors, (void **)descriptor, sizeof **descriptor);
    if (!status) (*descriptor)->kind = kind;
    return status;
}

EXPORT dnn_status cudnnBackendInitialize(struct descriptor *descriptor) {
    struct call call = {.name = __func__};
    if (is_live(&call, &descriptors, descriptor)) clear_descriptor(descriptor);
    return dnn_outcome(&call);
}

EXPORT dnn_status cudnnBackendDestroyDescriptor(struct descriptor *descriptor) {
    struct call call = {.name = __func__};
    if (descriptor && is_live(&call, &descriptors, descriptor)) clear_descriptor(descriptor);
    return dnn_outcome(&call) ?: destroy_object(__func__, &descriptors, descriptor);
}

static bool is_final(struct call *call, const struct descriptor *descriptor) {
    return is_live(call, &descriptors, descriptor) &&
           REQUIRE(call, descriptor->is_final, "a descriptor has not been finalised");
}

static bool is_open(struct call *call, const struct descriptor *descriptor) {
    return is_live(call, &descriptors, descriptor) &&
           REQUIRE(call, !descriptor->is_final, "the descriptor has been finalised already");
}

// NULL after a failure.
static const struct attribute_form *form_of(struct call *call, const struct descriptor *descriptor, unsigned name,
                                            unsigned type) {
    const struct attribute_form *form = forms;
    while (form < forms + COUNT_OF(forms) && form->name != name) form++;
    if (!SUPPORT(call, form < forms + COUNT_OF(forms), "twinwarp does not implement the attribute %u", name))
        return NULL;
    REQUIRE(call, form->kind == descriptor->kind, "the descriptor has no attribute %s", form->title);
    REQUIRE(call, type == form->type || (type == TYPE_FLOAT && form->type == TYPE_REAL), "%s does not have the type %u",
            form->title, type);
    return call->outcome ? NULL : form;
}

static size_t element_bytes(enum attribute_type type) {
    switch (type) {
    case TYPE_BOOLEAN: return sizeof(bool);
    case TYPE_HANDLE:
    case TYPE_INT64:
    case TYPE_REAL:
    case TYPE_VOID_PTR:
    case TYPE_DESCRIPTOR: return sizeof(union value);
    default: return sizeof(int);
    }
}

EXPORT dnn_status cudnnBackendSetAttribute(struct descriptor *descriptor, unsigned name, unsigned type, int64_t count,
                                           const void *elements) {
    struct call call = {.name = __func__};
    const struct attribute_form *form = is_open(&call, descriptor) ? form_of(&call, descriptor, name, type) : NULL;
    if (form) REQUIRE(&call, form->use != RESULT, "%s can only be read", form->title);
    if (REQUIRE(&call, count >= 0 && count <= MOST_VALUES && (elements || !count),
                "it needs a list of at most %d elements", MOST_VALUES))
        clear_attribute(descriptor, name);
    for (int64_t i = 0; !call.outcome && i < count; i++) {
        union value value = {0};
        memcpy(&value, (const char *)elements + i * element_bytes(type), element_bytes(type));
        if (type == TYPE_FLOAT) value.real = ((const float *)elements)[i];
        if (type != TYPE_DESCRIPTOR)
            add_value(descriptor, name, value);
        else if (is_final(&call, value.descriptor))
            add_part(descriptor, name, value.descriptor);
    }
    return dnn_outcome(&call);
}

// Into a descriptor that the program has made for it.
static void give_part(struct call *call, struct descriptor *to, const struct descriptor *part) {
    if (!is_live(call, &descriptors, to) ||
        !REQUIRE(call, to->kind == part->kind, "a descriptor for a result has the wrong type"))
        return;
    clear_descriptor(to);
    copy_descriptor(to, part);
}

// With no room for elements, it gives their number.
EXPORT dnn_status cudnnBackendGetAttribute(const struct descriptor *descriptor, unsigned name, unsigned type,
                                           int64_t room, int64_t *count, void *elements) {
    struct call call = {.name = __func__};
    if (!is_final(&call, descriptor) || !form_of(&call, descriptor, name, type)) return dnn_outcome(&call);
    int64_t given = (int64_t)value_count(descriptor, name);
    bool has_room = elements && room > 0;
    if (has_room) given = MIN(given, room);
    if (count) *count = given;
    for (int64_t i = 0; has_room && i < given; i++) {
        if (type == TYPE_DESCRIPTOR)
            give_part(&call, ((struct descriptor **)elements)[i], part_at(descriptor, name, i));
        else if (type == TYPE_FLOAT)
            ((float *)elements)[i] = (float)real_of(descriptor, name, 0);
        else
            memcpy((char *)elements + i * element_bytes(type), &(int64_t){whole_at(descriptor, name, i)},
                   element_bytes(type));
    }
    return dnn_outcome(&call);
}

EXPORT dnn_status cudnnBackendFinalize(struct descriptor *descriptor) {
    struct call call = {.name = __func__};
    if (!is_open(&call, descriptor)) return dnn_outcome(&call);
    for (const struct attribute_form *form = forms; form < forms + COUNT_OF(forms); form++)
        if (form->kind == descriptor->kind && form->use == REQUIRED)
            REQUIRE(&call, value_count(descriptor, form->name), "the attribute %s has not been set", form->title);
    if (!call.outcome) finalise(&call, descriptor);
    return dnn_outcome(&call);
}

EXPORT dnn_status cudnnBackendExecute(const struct dnn_handle *handle, const struct descriptor *plan,
                                      const struct descriptor *pack) {
    struct call call = dnn_begin(handle, __func__);
    if (is_final(&call, plan) && is_final(&call, pack) &&
        REQUIRE(&call, plan->kind == KIND_EXECUTION_PLAN && pack->kind == KIND_VARIANT_PACK,
                "it needs a plan and a variant pack"))
        execute(&call, plan, pack);
    return dnn_end(&call);
}
