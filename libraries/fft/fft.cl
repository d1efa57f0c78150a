// A transform runs on packed complex numbers. These move any other layout there and back.
// Shapes have three axes, with the last one fastest. A layout's steps count its own elements.
#define SHAPE long n0, long n1, long n2, long batches
#define LAYOUT global real *data, long data_at, long step0, long step1, long step2, long distance, long form
#define PLACE(a, b, c) (data + data_at + (form == REAL ? 1 : 2) * (batch * distance + (a) * step0 + (b) * step1 + (c) * step2))
#define COORDINATES                                                                                                    \
    long i = get_global_id(0), c = i % n2, b = i / n2 % n1, a = i / n2 / n1 % n0, batch = i / n2 / n1 / n0;            \
    if (batch >= batches) return

// Of a real sequence's transform, only the first half of the last axis is kept. The rest are its conjugates.
enum { COMPLEX, REAL, HALF };

kernel void gather(SHAPE, LAYOUT, global real2 *packed) {
    COORDINATES;
    bool is_mirrored = form == HALF && c > n2 / 2;
    global real *from = is_mirrored ? PLACE((n0 - a) % n0, (n1 - b) % n1, n2 - c) : PLACE(a, b, c);
    packed[i] = (real2)(from[0], form == REAL ? 0 : is_mirrored ? -from[1] : from[1]);
}

kernel void scatter(SHAPE, LAYOUT, global real2 *packed) {
    COORDINATES;
    if (form == HALF && c > n2 / 2) return;
    global real *to = PLACE(a, b, c);
    to[0] = packed[i].x;
    if (form != REAL) to[1] = packed[i].y;
}

// One axis by the definition, for a length that clFFT cannot factor.
kernel void direct_sum(long count, long length, long step, long sign, global real2 *from, global real2 *to) {
    long i = get_global_id(0), frequency = i / step % length;
    if (i >= count) return;
    double2 sum = 0;
    for (long j = 0, phase = 0; j < length; j++, phase += frequency - (phase + frequency < length ? 0 : length)) {
        real turn = (real)(2 * sign * phase) / length, cosine = cospi(turn), sine = sinpi(turn);
        real2 term = from[i + (j - frequency) * step];
        sum += (double2)(term.x * cosine - term.y * sine, term.x * sine + term.y * cosine);
    }
    to[i] = (real2)(sum.x, sum.y);
}
