// A descriptor's attributes, as lists of values.
#include "libraries/dnn/backend/backend.h"

static struct attribute *find(const struct descriptor *descriptor, enum attribute_name name) {
    array_each (attribute, &descriptor->attributes)
        if (attribute->name == name) return attribute;
    return NULL;
}

size_t value_count(const struct descriptor *descriptor, enum attribute_name name) {
    const struct attribute *attribute = find(descriptor, name);
    return attribute ? attribute->values.count : 0;
}

static union value value_at(const struct descriptor *descriptor, enum attribute_name name, size_t index,
                            union value otherwise) {
    const struct attribute *attribute = find(descriptor, name);
    return attribute && index < attribute->values.count ? attribute->values.items[index] : otherwise;
}

int64_t whole_at(const struct descriptor *descriptor, enum attribute_name name, size_t index) {
    return value_at(descriptor, name, index, (union value){0}).whole;
}

double real_of(const struct descriptor *descriptor, enum attribute_name name, double otherwise) {
    return value_at(descriptor, name, 0, (union value){.real = otherwise}).real;
}

const struct descriptor *part_at(const struct descriptor *descriptor, enum attribute_name name, size_t index) {
    static struct descriptor empty;
    return value_at(descriptor, name, index, (union value){.descriptor = &empty}).descriptor;
}

void add_value(struct descriptor *descriptor, enum attribute_name name, union value value) {
    if (!find(descriptor, name)) array_push(&descriptor->attributes, {.name = name});
    struct attribute *attribute = find(descriptor, name);
    array_push(&attribute->values, value);
}

void add_part(struct descriptor *descriptor, enum attribute_name name, const struct descriptor *part) {
    struct descriptor *copy = NEW(struct descriptor);
    copy_descriptor(copy, part);
    add_value(descriptor, name, (union value){.descriptor = copy});
    find(descriptor, name)->holds_descriptors = true;
}

void clear_attribute(struct descriptor *descriptor, enum attribute_name name) {
    struct attribute *attribute = find(descriptor, name);
    if (!attribute) return;
    for (size_t i = 0; i < attribute->values.count && attribute->holds_descriptors; i++) {
        clear_descriptor(attribute->values.items[i].descriptor);
        free(attribute->values.items[i].descriptor);
    }
    array_free(&attribute->values);
}

void clear_descriptor(struct descriptor *descriptor) {
    array_each (attribute, &descriptor->attributes) clear_attribute(descriptor, attribute->name);
    array_free(&descriptor->attributes);
    descriptor->is_final = false;
}

void copy_descriptor(struct descriptor *to, const struct descriptor *from) {
    *to = (struct descriptor){from->kind, .is_final = from->is_final};
    array_each (attribute, &from->attributes)
        array_each (value, &attribute->values) {
            if (attribute->holds_descriptors)
                add_part(to, attribute->name, value->descriptor);
            else
                add_value(to, attribute->name, *value);
        }
}
