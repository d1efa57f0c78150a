// Launches kernels through CUDA or OpenCL, on the same inputs, and times them by the same clock.
//     harness cuda SOURCE FATBIN ROUNDS PATTERN        harness opencl SOURCE OPTIONS ROUNDS PATTERN
// README.md says how the source describes its launches. It runs those whose "SET KERNEL" matches the pattern, and
// prints "KERNEL,SET,CHECKSUM,MICROSECONDS" for each. The time is the median of the rounds, or 0 if there are none.
#define CL_TARGET_OPENCL_VERSION 300
#include "../workloads/workload.h"

#include <CL/cl.h>
#include <algorithm>
#include <chrono>
#include <fstream>
#include <map>
#include <regex>
#include <sstream>

using std::string;
using std::vector;

constexpr size_t ELEMENTS = 1 << 20; // of each buffer, at least
constexpr int BATCH = 50;            // launches in a round

struct Launch {
    string kernel;
    unsigned blocks[2] = {1, 1}, threads[2] = {1, 1};
    vector<void *> values; // of the arguments
    vector<size_t> sizes;
};

struct Api {
    virtual void *allocate(size_t bytes) = 0;
    virtual void write(void *buffer, const void *from, size_t bytes) = 0;
    virtual void read(void *to, void *buffer, size_t bytes) = 0;
    // Returns when all have finished.
    virtual void run(Launch &launch, int times) = 0;
};

struct Cuda : Api {
    cudaLibrary_t library;

    explicit Cuda(const char *path) { CHECK(cudaLibraryLoadFromFile(&library, path, 0, 0, 0, 0, 0, 0)); }
    void *allocate(size_t bytes) override {
        void *buffer;
        CHECK(cudaMalloc(&buffer, bytes));
        return buffer;
    }
    void write(void *buffer, const void *from, size_t bytes) override {
        CHECK(cudaMemcpy(buffer, from, bytes, cudaMemcpyHostToDevice));
    }
    void read(void *to, void *buffer, size_t bytes) override {
        CHECK(cudaMemcpy(to, buffer, bytes, cudaMemcpyDeviceToHost));
    }
    void run(Launch &launch, int times) override {
        cudaKernel_t kernel;
        CHECK(cudaLibraryGetKernel(&kernel, library, launch.kernel.c_str()));
        dim3 blocks(launch.blocks[0], launch.blocks[1]), threads(launch.threads[0], launch.threads[1]);
        while (times--) CHECK(cudaLaunchKernel(kernel, blocks, threads, launch.values.data(), 0, 0));
        CHECK(cudaDeviceSynchronize());
    }
};

static void check(cl_int status, const char *what) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "%s failed with the OpenCL error %d\n", what, status);
    exit(1);
}

struct OpenCl : Api {
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    std::map<string, cl_kernel> kernels;

    OpenCl(const string &source, const char *options) {
        cl_platform_id platform;
        cl_device_id device;
        check(clGetPlatformIDs(1, &platform, nullptr), "finding a platform");
        check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, nullptr), "finding a GPU");
        context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
        queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
        const char *text = source.c_str();
        program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
        check(clBuildProgram(program, 1, &device, options, nullptr, nullptr), "the build");
    }
    void *allocate(size_t bytes) override { return clCreateBuffer(context, 0, bytes, nullptr, nullptr); }
    void write(void *buffer, const void *from, size_t bytes) override {
        check(clEnqueueWriteBuffer(queue, cl_mem(buffer), CL_TRUE, 0, bytes, from, 0, nullptr, nullptr), "a write");
    }
    void read(void *to, void *buffer, size_t bytes) override {
        check(clEnqueueReadBuffer(queue, cl_mem(buffer), CL_TRUE, 0, bytes, to, 0, nullptr, nullptr), "a read");
    }
    void run(Launch &launch, int times) override {
        const char *name = launch.kernel.c_str();
        cl_kernel &kernel = kernels[name];
        if (!kernel) kernel = clCreateKernel(program, name, nullptr);
        for (size_t i = 0; i < launch.values.size(); i++)
            check(clSetKernelArg(kernel, i, launch.sizes[i], launch.values[i]), name);
        size_t group[] = {launch.threads[0], launch.threads[1]};
        size_t range[] = {group[0] * launch.blocks[0], group[1] * launch.blocks[1]};
        while (times--) check(clEnqueueNDRangeKernel(queue, kernel, 2, 0, range, group, 0, nullptr, nullptr), name);
        check(clFinish(queue), name);
    }
};

template <class T> static void *upload(Api &api, const vector<T> &values) {
    void *buffer = api.allocate(values.size() * sizeof(T));
    api.write(buffer, values.data(), values.size() * sizeof(T));
    return buffer;
}

template <class T> static double checksum(Api &api, void *buffer) {
    vector<T> values(ELEMENTS);
    api.read(values.data(), buffer, ELEMENTS * sizeof(T));
    double sum = 0;
    for (size_t i = 0; i < ELEMENTS; i++) sum += fabs(double(values[i])) * double(1 + i % 7);
    return sum;
}

static double batch_microseconds(Api &api, Launch &launch, int times) {
    auto start = std::chrono::steady_clock::now();
    api.run(launch, times);
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

// What one more launch adds to a batch, which leaves out the cost of starting the batch and of waiting for its end.
static double launch_microseconds(Api &api, Launch &launch, int rounds) {
    vector<double> times;
    while (rounds--)
        times.push_back((batch_microseconds(api, launch, BATCH + 1) - batch_microseconds(api, launch, 1)) / BATCH);
    std::sort(times.begin(), times.end());
    return times.empty() ? 0 : times[times.size() / 2];
}

static void measure(Api &api, const string &source, int rounds, const std::regex &pattern) {
    const vector<double> zeros(ELEMENTS);
    void *output = upload(api, zeros);
    std::map<string, void *> buffers = {{"floats", upload(api, random_reals<float>(ELEMENTS))},
                                        {"doubles", upload(api, random_reals<double>(2 * ELEMENTS))},
                                        {"keys", upload(api, random_below<int>(ELEMENTS, 1 << 16))},
                                        {"bits", upload(api, random_below<uint32_t>(ELEMENTS, UINT32_MAX))}};
    const std::map<string, double (*)(Api &, void *)> checksums = {
        {"new_floats", checksum<float>}, {"new_doubles", checksum<double>}, {"new_ints", checksum<int>}};
    const std::regex described(R"(// ([a-z ]+): ([0-9x]+) of ([0-9x]+); (.*)\n(?:KERNEL void |FUNCTION\()(\w+))");
    for (std::sregex_iterator found(source.begin(), source.end(), described), end; found != end; ++found) {
        Launch launch = {found->str(5)};
        string set = found->str(1);
        if (!regex_search(set + " " + launch.kernel, pattern)) continue;
        sscanf(found->str(2).c_str(), "%ux%u", &launch.blocks[0], &launch.blocks[1]);
        sscanf(found->str(3).c_str(), "%ux%u", &launch.threads[0], &launch.threads[1]);
        std::istringstream words(found->str(4));
        std::map<string, int> numbers;
        string output_name;
        for (string word; words >> word;) {
            bool is_number = isdigit(word[0]), is_output = checksums.count(word);
            if (is_output) output_name = word;
            if (is_number) launch.values.push_back(&(numbers[word] = stoi(word)));
            else launch.values.push_back(is_output ? &output : &buffers.at(word));
            launch.sizes.push_back(is_number ? sizeof(int) : sizeof(void *));
        }
        api.write(output, zeros.data(), ELEMENTS * sizeof(double));
        api.run(launch, 1);
        double sum = checksums.at(output_name)(api, output);
        api.run(launch, 1); // with warm caches, as all that are timed
        printf("%s,%s,%.9g,%.3f\n", launch.kernel.c_str(), set.c_str(), sum, launch_microseconds(api, launch, rounds));
        fflush(stdout);
    }
}

int main(int argc, char **argv) {
    string source;
    if (argc != 6 || !getline(std::ifstream(argv[2]), source, '\0')) {
        fprintf(stderr, "usage: harness cuda|opencl SOURCE FATBIN|OPTIONS ROUNDS PATTERN\n");
        return 2;
    }
    Api *api = argv[1] == string("cuda") ? static_cast<Api *>(new Cuda(argv[3])) : new OpenCl(source, argv[3]);
    measure(*api, source, atoi(argv[4]), std::regex(argv[5]));
}
