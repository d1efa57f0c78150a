// What the device layer answers. A frontend maps each to its API's error code.
#pragma once

enum tw_status {
    TW_OK,
    TW_NOT_READY,
    TW_BAD_SETTINGS,
    TW_INVALID_VALUE,
    TW_OUT_OF_MEMORY,
    TW_NOT_FOUND,
    TW_INVALID_PTX, // malformed or unsupported
    // A launch that is refused:
    TW_BAD_GEOMETRY,     // a grid, a block or dynamic shared memory past the device's or the kernel's limits
    TW_OUT_OF_RESOURCES, // too many registers for one block
    TW_BAD_CLUSTER,
    TW_NOT_CORESIDENT, // a cooperative grid that does not fit the device at once
    // A kernel that fails, which has been explained on stderr:
    TW_ILLEGAL_ADDRESS,
    TW_MISALIGNED_ADDRESS,
    TW_ILLEGAL_INSTRUCTION,
    TW_STACK_OVERFLOW,
    TW_TRAP,
    TW_ASSERTION,
    TW_TIMEOUT,
    TW_DEADLOCK,
    // A command that did not run, because one that it waited for failed:
    TW_CANCELLED,
};
