// What clang's metadata says of kernels.
#include "frontend-opencl/clc/clc.h"
#include "frontend-opencl/program/kernel_table.h"

#include <CL/cl.h>
#include <jansson.h>
#include <llvm-c/Core.h>
#include <string.h>

// One operand of the function's metadata of that name, or NULL.
static LLVMValueRef metadata(LLVMValueRef function, const char *name, unsigned index) {
    LLVMContextRef context = LLVMGetModuleContext(LLVMGetGlobalParent(function));
    unsigned kind = LLVMGetMDKindIDInContext(context, name, strlen(name));
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(function, &count);
    for (size_t i = 0; i < count; i++) {
        if (LLVMValueMetadataEntriesGetKind(entries, i) != kind) continue;
        LLVMValueRef node = LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(entries, i));
        return LLVMGetOperand(node, index);
    }
    return NULL;
}

static const char *metadata_text(LLVMValueRef function, const char *name, unsigned index) {
    unsigned length;
    const char *text = LLVMGetMDString(metadata(function, name, index), &length);
    return must_format("%.*s", (int)length, text);
}

static int metadata_number(LLVMValueRef function, const char *name, unsigned index) {
    LLVMValueRef number = metadata(function, name, index);
    return number ? (int)LLVMConstIntGetZExtValue(number) : 0;
}

static json_t *describe_argument(LLVMValueRef kernel, unsigned index) {
    // Metadata numbers address spaces as SPIR does, whatever the target.
    static const int spaces[] = {CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_ADDRESS_GLOBAL,
                                 CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_ADDRESS_LOCAL};
    int address = spaces[metadata_number(kernel, "kernel_arg_addr_space", index) % COUNT_OF(spaces)];
    const char *text = metadata_text(kernel, "kernel_arg_access_qual", index);
    int access = !strcmp(text, "read_only")    ? CL_KERNEL_ARG_ACCESS_READ_ONLY
                 : !strcmp(text, "write_only") ? CL_KERNEL_ARG_ACCESS_WRITE_ONLY
                 : !strcmp(text, "read_write") ? CL_KERNEL_ARG_ACCESS_READ_WRITE
                                               : CL_KERNEL_ARG_ACCESS_NONE;
    text = metadata_text(kernel, "kernel_arg_type_qual", index);
    int qualifiers = (strstr(text, "const") ? CL_KERNEL_ARG_TYPE_CONST : 0) |
                     (strstr(text, "restrict") ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
                     (strstr(text, "volatile") ? CL_KERNEL_ARG_TYPE_VOLATILE : 0);
    return json_pack(ARGUMENT_LAYOUT, ARGUMENT_FIELDS(metadata_text(kernel, "kernel_arg_name", index),
                                                      metadata_text(kernel, "kernel_arg_type", index),
                                                      metadata_text(kernel, "kernel_arg_base_type", index), address,
                                                      access, qualifiers));
}

static const char *type_name(LLVMTypeRef type, bool is_signed) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMHalfTypeKind: return "half";
    case LLVMFloatTypeKind: return "float";
    case LLVMDoubleTypeKind: return "double";
    default: break;
    }
    unsigned bits = LLVMGetIntTypeWidth(type);
    return must_format("%s%s", is_signed ? "" : "u",
                       bits == 8    ? "char"
                       : bits == 16 ? "short"
                       : bits == 32 ? "int"
                                    : "long");
}

static const char *describe_attributes(LLVMValueRef kernel) {
    const char *text = "";
    static const char *const sizes[] = {"reqd_work_group_size", "work_group_size_hint"};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (metadata(kernel, sizes[i], 0))
            text = must_format("%s %s(%d,%d,%d)", text, sizes[i], metadata_number(kernel, sizes[i], 0),
                               metadata_number(kernel, sizes[i], 1), metadata_number(kernel, sizes[i], 2));
    LLVMValueRef hint = metadata(kernel, "vec_type_hint", 0);
    if (hint) {
        LLVMTypeRef type = LLVMTypeOf(hint);
        bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
        text = must_format(
            "%s vec_type_hint(%s%.0u)", text,
            type_name(is_vector ? LLVMGetElementType(type) : type, metadata_number(kernel, "vec_type_hint", 1)),
            is_vector ? LLVMGetVectorSize(type) : 0);
    }
    return *text ? text + 1 : text;
}

static json_t *describe_kernel(LLVMValueRef kernel) {
    json_t *arguments = json_array();
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++)
        json_array_append_new(arguments, describe_argument(kernel, i));
    int size[3];
    for (unsigned i = 0; i < 3; i++) size[i] = metadata_number(kernel, "reqd_work_group_size", i);
    return json_pack(KERNEL_LAYOUT,
                     KERNEL_FIELDS(name_of(kernel), describe_attributes(kernel), size[0], size[1], size[2], arguments));
}

char *describe_kernels(LLVMModuleRef module) {
    json_t *kernels = json_array();
    each_definition (function, module)
        if (is_kernel(function)) json_array_append_new(kernels, describe_kernel(function));
    return json_dumps(kernels, JSON_COMPACT);
}

void bound_kernels(LLVMModuleRef module, int max_registers) {
    enum { MOST_THREADS = 1024 }; // a kernel that requires more is refused when it is launched
    each_definition (kernel, module) {
        if (!is_kernel(kernel)) continue;
        unsigned size[3];
        for (unsigned i = 0; i < 3; i++) size[i] = metadata_number(kernel, "reqd_work_group_size", i);
        if (size[0] && (double)size[0] * size[1] * size[2] <= MOST_THREADS)
            set_attribute(kernel, "nvvm.reqntid", must_format("%u,%u,%u", size[0], size[1], size[2]));
        else if (max_registers > 0)
            set_attribute(kernel, "nvvm.maxnreg", must_format("%d", max_registers));
    }
}
