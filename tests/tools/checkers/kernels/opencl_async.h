// Like common.h, for a work-group's asynchronous copies.

CASE(barrier_for_wait) {
    local int tile[64];
    event_t copied = async_work_group_copy(tile, in + 64 * BLOCK, 64, 0); // other
    if (!faulty) wait_group_events(1, &copied);
    BARRIER;
    out[ID] = tile[63 - THREAD]; // race/missing-wait
    if (faulty) wait_group_events(1, &copied);
}

CASE(wait_for_other_event) {
    local char3 tiles[2][16];
    event_t copied[2];
    for (int i = 0; i < 2; i++)
        copied[i] = async_work_group_strided_copy(tiles[i], (global char3 *)in + i, 16, 3, 0); // other
    wait_group_events(1, &copied[faulty]);
    out[ID] = tiles[0][THREAD % 16].x; // race/missing-wait
    wait_group_events(1, &copied[!faulty]);
}

CASE(copy_outside_event) {
    local int tiles[2][64];
    event_t first = async_work_group_copy(tiles[0], in, 64, 0), none = 0;
    event_t second = async_work_group_copy(tiles[1], in + 64, 64, faulty ? none : first); // other
    wait_group_events(1, &first);
    out[ID] = tiles[1][THREAD]; // race/missing-wait
    if (faulty) wait_group_events(1, &second);
}

CASE(source_overwritten) {
    local int tile[64];
    tile[THREAD] = ID;
    BARRIER;
    event_t copied = async_work_group_copy(out + 64 * BLOCK, tile, 64, 0); // other
    if (!faulty) wait_group_events(1, &copied);
    tile[THREAD] = 0; // race/missing-wait
    if (faulty) wait_group_events(1, &copied);
}

CASE(global_before_wait) {
    local int tile[64];
    tile[THREAD] = ID;
    BARRIER;
    event_t copied = async_work_group_strided_copy(out + BLOCK, tile, 64, 4, 0); // other
    if (!faulty) wait_group_events(1, &copied);
    BARRIER;
    fresh[ID] = out[BLOCK + 4 * (63 - THREAD)]; // race/missing-wait
    if (faulty) wait_group_events(1, &copied);
}

CASE(end_before_wait) {
    local int tile[64];
    tile[THREAD] = ID;
    BARRIER;
    event_t copied = async_work_group_copy(out + 64 * BLOCK, tile, 64, 0); // race/missing-wait
    if (!faulty) wait_group_events(1, &copied);
}
