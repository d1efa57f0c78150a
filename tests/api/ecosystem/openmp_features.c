// OpenMP's target constructs. Each prints a line, which must be the same on the host, on a real GPU and on twinwarp.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 12, M = 70, COUNT = N * M };

static int numbers[COUNT];

#pragma omp declare target
static int scale = 3;
static __attribute__((noinline)) int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
#pragma omp end declare target

static unsigned digest(void) {
    unsigned sum = 0;
    for (int i = 0; i < COUNT; i++) sum = sum * 31 + numbers[i];
    return sum;
}

static void levels(void) {
#pragma omp target teams distribute num_teams(3) map(from : numbers)
    for (int i = 0; i < N; i++) {
#pragma omp parallel for
        for (int j = 0; j < 7; j++) {
#pragma omp simd
            for (int k = 0; k < 10; k++) numbers[i * M + j * 10 + k] = i * 1000 + j * 50 + k;
        }
    }
    printf("levels %u\n", digest());
#pragma omp target teams distribute parallel for collapse(2) num_teams(2) schedule(dynamic, 16) map(numbers)
    for (int i = 0; i < N; i++)
        for (int j = 0; j < M; j++) numbers[i * M + j] ^= i * j;
    printf("dynamic %u\n", digest());
}

// With several variables, GCC combines them under a lock.
static void reductions(void) {
    long sum = 0;
    int most = 0;
    double roots = 0;
#pragma omp target teams distribute parallel for simd num_teams(4) map(to : numbers) map(sum, most, roots)             \
    reduction(+ : sum, roots) reduction(max : most)
    for (int i = 0; i < COUNT; i++) {
        sum += numbers[i];
        most = numbers[i] > most ? numbers[i] : most;
        roots += sqrt(i) + sin(i);
    }
    printf("reductions %ld %d %.6f\n", sum, most, roots);
}

static void within_a_team(void) {
    int guarded = 0, counted = 0, tasks = 0;
#pragma omp target parallel num_threads(4) map(guarded, counted, tasks)
    {
#pragma omp for
        for (int i = 0; i < 20; i++) {
#pragma omp critical
            guarded += fibonacci(i % 6) * scale;
#pragma omp atomic
            counted += i;
        }
#pragma omp single
        for (int i = 0; i < 6; i++) {
#pragma omp task shared(tasks)
            {
#pragma omp atomic
                tasks += 1 << i;
            }
        }
    }
    printf("team %d %d %d\n", guarded, counted, tasks);
}

static void data_and_dependencies(void) {
#pragma omp target enter data map(to : numbers)
#pragma omp target teams distribute parallel for num_teams(2) nowait depend(out : numbers)
    for (int i = 0; i < COUNT; i++) numbers[i] %= 1000;
#pragma omp target nowait depend(inout : numbers)
    {
        int *copy = malloc(M * sizeof *copy);
        for (int i = 0; i < M; i++) copy[i] = numbers[M - 1 - i];
        for (int i = 0; i < M; i++) numbers[i] += copy[i];
        free(copy);
    }
#pragma omp taskwait
#pragma omp target exit data map(from : numbers)
    printf("dependencies %u\n", digest());
}

int main(void) {
    levels();
    reductions();
    within_a_team();
    data_and_dependencies();
#pragma omp target
    printf("printed by the kernel %d %.2f\n", scale, 0.25);
}
