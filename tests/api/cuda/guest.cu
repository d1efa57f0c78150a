// twinwarp in a process that has signals, small stacks, and work left at exit. Hardware crashes on the small stacks.
#include "check.cuh"

#include <climits>
#include <csetjmp>
#include <csignal>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/time.h>

__global__ void store(int *to, int value) { *to = value; }

__global__ void count_for_long(unsigned *out) {
    unsigned x = threadIdx.x;
    for (long long i = 0; i < 1LL << 50; i++) x = x * x + i;
    *out = x;
}

static void in_a_moment(void (*handler)(int), long microseconds = 200000) {
    signal(SIGVTALRM, handler);
    itimerval timer = {{}, {0, microseconds}};
    setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

template <class Body> static int status_of_child(Body body) {
    int status = 0;
    if (!fork()) alarm(60), body(), exit(0);
    wait(&status);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static void leave(int) { exit(7); }

CASE(a_handler_exits_during_a_wait) {
    EQUAL(status_of_child([] {
              count_for_long<<<1, 32>>>(device_array<unsigned>(1));
              in_a_moment(leave);
              cudaDeviceSynchronize();
          }),
          7);
    SAID("cancelled");
}

CASE(a_handler_exits_in_the_middle_of_calls) {
    for (int round = 1; round <= 10; round++)
        EQUAL(status_of_child([=] {
                  int *value = device_array<int>(1);
                  store<<<1, 1>>>(value, 1);
                  in_a_moment(leave, 1000 * round);
                  for (cudaPointerAttributes attributes;;) cudaPointerGetAttributes(&attributes, value);
              }),
              7);
}

CASE(a_handler_jumps_out_of_a_wait) {
    static sigjmp_buf timed_out;
    int *value = device_array<int>(1);
    cudaStream_t stream;
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    store<<<1, 1>>>(value, 1);
    count_for_long<<<1, 32, 0, stream>>>(device_array<unsigned>(1));
    in_a_moment([](int) { siglongjmp(timed_out, 1); });
    if (!sigsetjmp(timed_out, true)) cudaStreamSynchronize(stream);
    store<<<1, 1>>>(value, 2);
    EQUAL(fetch(value), 2);
}

CASE(exit_calls_no_host_function_back) {
    EQUAL(status_of_child([] {
              count_for_long<<<1, 32>>>(device_array<unsigned>(1));
              cudaLaunchHostFunc(
                  nullptr, [](void *) { _exit(1); }, nullptr);
          }),
          0);
}

CASE(a_host_function_exits) {
    EQUAL(status_of_child([] {
              store<<<1, 1>>>(device_array<int>(1), 1);
              cudaLaunchHostFunc(
                  nullptr, [](void *) { exit(7); }, nullptr);
              cudaDeviceSynchronize();
          }),
          7);
}

CASE(messages_to_a_closed_pipe_kill_nothing) {
    EQUAL(status_of_child([] {
              int ends[2];
              if (pipe(ends) || dup2(ends[1], STDERR_FILENO) < 0 || close(ends[0])) exit(1);
              cudaFree(ends);
              store<<<1, 1>>>(nullptr, 1);
              exit(cudaDeviceSynchronize() != cudaErrorIllegalAddress);
          }),
          0);
}

static void *use_everything(void *) {
    int *value = device_array<int>(1);
    cudaDeviceProp properties;
    OK(cudaGetDeviceProperties(&properties, 0));
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    store<<<200, 64, 0, stream>>>(value, 4);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&executable, graph));
    OK(cudaGraphLaunch(executable, stream));
    EQUAL(fetch(value), 4);
    FAILS(cudaMemcpy(value, value, 8, cudaMemcpyDefault), cudaErrorInvalidValue);
    store<<<1, 4096>>>(value, 1);
    HOLDS(cudaGetLastError());
    store<<<1, 1>>>(nullptr, 1);
    exit(cudaDeviceSynchronize() != cudaErrorIllegalAddress || failures);
}

// ASan's frames are larger, and it cannot follow a change of stack.
static void run_on_stack(void *own, size_t bytes) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (!getenv("ASAN_OPTIONS"))
        EQUAL(own ? pthread_attr_setstack(&attributes, own, bytes) : pthread_attr_setstacksize(&attributes, bytes), 0);
    pthread_t thread;
    EQUAL(pthread_create(&thread, &attributes, use_everything, nullptr), 0);
    pthread_join(thread, nullptr);
}

CASE(a_thread_with_the_least_stack) { run_on_stack(nullptr, PTHREAD_STACK_MIN); }

CASE(a_thread_with_a_small_stack_of_its_own) {
    constexpr size_t GUARD = 1 << 20, BYTES = 32 << 10;
    char *memory = (char *)mmap(nullptr, GUARD + BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EQUAL(mprotect(memory + GUARD, BYTES, PROT_READ | PROT_WRITE), 0);
    run_on_stack(memory + GUARD, BYTES);
}

static long peak_megabytes() {
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss >> 10;
}

CASE(untouched_memory_stays_unbacked_through_copies_and_fills) {
    constexpr size_t BYTES = 512 << 20, ROW = 4096, PART = 8 << 20;
    char *from = device_array<char>(BYTES), *to = device_array<char>(BYTES);
    char *host = (char *)mmap(nullptr, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    long before = peak_megabytes();
    OK(cudaMemset(from + BYTES / 2 - 1, 5, 2));
    OK(cudaMemset(to + BYTES / 4, 6, 1));
    for (size_t at = BYTES / 2; at < BYTES; at += PART) OK(cudaMemset(to + at, 0, PART));
    OK(cudaMemcpy2D(to, ROW, from, ROW, ROW, BYTES / ROW, cudaMemcpyDefault));
    host[BYTES / 4] = 7;
    OK(cudaMemcpy(host, to, BYTES, cudaMemcpyDefault));
    HOLDS(host[BYTES / 4] == 0 && host[BYTES / 2 - 1] == 5 && host[BYTES / 2] == 5 && host[BYTES / 2 + 1] == 0);
    HOLDS(peak_megabytes() - before < 200);
}
