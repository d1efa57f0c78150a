// A program has one kernel, for one generator and distribution. Its options say which, and give its NAME.

#ifdef ALGORITHM
kernel void NAME(struct order order, struct cursor cursor, global struct lane *lanes, global const struct column *table,
                 global void *results) {
    uint nth = get_global_id(0);
    if (nth < busy_lanes(ALGORITHM, DISTRIBUTION, order, cursor))
        run_lane(ALGORITHM, DISTRIBUTION, order, cursor, nth, lanes, table, results);
}
#else
kernel void NAME(struct order order, struct points points, global const struct dimension *dimensions,
                 global const struct column *table, global void *results) {
    ulong at = get_global_id(0);
    if (at < order.count) put_coordinate(IS_LONG, DISTRIBUTION, order, points, at, dimensions, table, results);
}
#endif
