// What OpenCL knows of a kernel and PTX does not. A binary holds a JSON array of these, in jansson's notation.
#pragma once

// The name, CL_KERNEL_ATTRIBUTES, the required work-group size or zeros, and the arguments.
#define KERNEL_LAYOUT "{s:s, s:s, s:[iii], s:o}"
#define KERNEL_FIELDS(name, attributes, x, y, z, arguments)                                                            \
    "name", name, "attributes", attributes, "required_size", x, y, z, "arguments", arguments

// The name, the type as written and without typedefs, and the three qualifiers in OpenCL's numbers.
#define ARGUMENT_LAYOUT "{s:s, s:s, s:s, s:i, s:i, s:i}"
#define ARGUMENT_FIELDS(name, type, base_type, address, access, qualifiers)                                            \
    "name", name, "type", type, "base_type", base_type, "address", address, "access", access, "qualifiers", qualifiers
