// Like common.h, with what only OpenCL has.

CASE(write_to_read_only) {
    (faulty ? in : out)[ID] = 1; // memory/read-only
}

// `dynamic` has 60 elements.
CASE(local_argument_past_end) {
    if (THREAD < 60 + faulty) dynamic[THREAD] = ID; // memory/out-of-bounds
    BARRIER;
    out[ID] = dynamic[THREAD / 2];
}

CASE(constant_past_end) {
    constant int weights[4] = {3, 1, 4, 1};
    out[ID] = weights[THREAD % 4 + faulty]; // memory/out-of-bounds
}

#if __OPENCL_C_VERSION__ >= 200
CASE(relaxed_flag) {
    volatile global atomic_int *ready = (volatile global atomic_int *)flags;
    atomic_store_explicit(ready + 1, ID, memory_order_relaxed, memory_scope_device);
    fresh[ID] = atomic_load_explicit(ready + 1, memory_order_relaxed, memory_scope_device);
    if (!ID) {
        out[0] = 7; // other
        atomic_store_explicit(ready, 1, faulty ? memory_order_relaxed : memory_order_release, memory_scope_device);
    } else if (ID == 64) {
        while (!atomic_load_explicit(ready, memory_order_acquire, memory_scope_device)) {}
        out[1] = out[0]; // race/data-race
    }
}
#endif
