// OpenACC's constructs. Each prints a line, which must be the same on the host, on a real GPU and on twinwarp.
#include <math.h>
#include <stdio.h>

enum { N = 24, M = 70, COUNT = N * M };

static int numbers[COUNT];
static int scale = 3;
#pragma acc declare copyin(scale)

static unsigned digest(void) {
    unsigned sum = 0;
    for (int i = 0; i < COUNT; i++) sum = sum * 31 + numbers[i];
    return sum;
}

#pragma acc routine seq
static __attribute__((noinline)) int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

#pragma acc routine vector
static __attribute__((noinline)) void scale_row(int *row) {
#pragma acc loop vector
    for (int j = 0; j < M; j++) row[j] *= scale;
}

static void levels(void) {
#pragma acc parallel loop gang num_gangs(3) num_workers(5) vector_length(32) copyout(numbers)
    for (int i = 0; i < N; i++) {
        int of_gang = i * 1000;
#pragma acc loop worker
        for (int j = 0; j < 7; j++) {
            int of_worker = of_gang + j * 50;
#pragma acc loop vector
            for (int k = 0; k < 10; k++) numbers[i * M + j * 10 + k] = of_worker + k;
        }
    }
    printf("levels %u\n", digest());
#pragma acc parallel loop gang vector num_gangs(4) vector_length(128) copy(numbers)
    for (int i = 0; i < COUNT; i++) numbers[i] += i;
    printf("long vectors %u\n", digest());
#pragma acc parallel loop tile(4, 8) num_gangs(2) copy(numbers)
    for (int i = 0; i < N; i++)
        for (int j = 0; j < M; j++) numbers[i * M + j] ^= i * j;
    printf("tiles %u\n", digest());
}

static void reductions(void) {
    long sum = 0;
    int most = 0, bits = 0;
    float least = 1e9F;
    double product = 1;
#pragma acc parallel loop gang worker vector num_gangs(5) num_workers(3) copyin(numbers) reduction(+ : sum)            \
    reduction(max : most) reduction(min : least) reduction(^ : bits) reduction(* : product)
    for (int i = 0; i < COUNT; i++) {
        sum += numbers[i];
        most = numbers[i] > most ? numbers[i] : most;
        least = numbers[i] + 5 < least ? numbers[i] + 5 : least;
        bits ^= numbers[i];
        product *= i % 100 ? 1 : 2;
    }
    printf("reductions %ld %d %g %d %g\n", sum, most, least, bits, product);

    // No atomic is as wide as this, so GCC takes a lock.
    _Complex double turn = 0;
#pragma acc parallel loop gang worker num_gangs(4) num_workers(2) reduction(+ : turn)
    for (int i = 0; i < M; i++) turn += __builtin_complex(1.0 * i, -2.0 * i);
    printf("complex %g %g\n", __real__ turn, __imag__ turn);
}

static void calls(void) {
    double roots = 0;
#pragma acc parallel loop gang num_gangs(4) copy(numbers) reduction(+ : roots)
    for (int i = 0; i < N; i++) {
        numbers[i * M] = fibonacci(i % 8);
        scale_row(&numbers[i * M]);
        roots += sqrt(i) + sin(i) * exp(-i);
    }
    printf("calls %u %.9f\n", digest(), roots);
}

static void data_and_queues(void) {
    int histogram[4] = {0};
#pragma acc enter data copyin(numbers) async(1)
#pragma acc kernels loop independent present(numbers) async(1)
    for (int i = 0; i < COUNT; i++) numbers[i] %= 1000;
#pragma acc parallel loop num_gangs(6) present(numbers) copy(histogram) wait(1) async(2)
    for (int i = 0; i < COUNT; i++) {
#pragma acc atomic update
        histogram[numbers[i] % 4]++;
    }
#pragma acc update self(numbers) async(2)
#pragma acc wait
#pragma acc exit data delete (numbers)
    printf("queues %u %d %d %d %d\n", digest(), histogram[0], histogram[1], histogram[2], histogram[3]);
}

int main(void) {
    levels();
    reductions();
    calls();
    data_and_queues();
#pragma acc serial
    printf("printed by the kernel %d %.2f\n", scale, 0.25);
}
