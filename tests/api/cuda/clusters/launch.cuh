// Which launches have which clusters, where those run, and how many fit.

struct Shape {
    unsigned x, y, z, is_explicit, blocks;
};

__device__ void note_shape(Shape *shape) {
    dim3 size = cg::this_cluster().dim_blocks();
    *shape = {size.x, size.y, size.z, __clusterDimIsSpecified(), gridDim.x};
}
__global__ void any_size(Shape *shape) { note_shape(shape); }
__global__ void __cluster_dims__(2, 1, 1) in_pairs(Shape *shape) { note_shape(shape); }
__global__ void __cluster_dims__() some_size(Shape *shape) { note_shape(shape); }
__global__ void __launch_bounds__(128, 1, 4) up_to_four(Shape *shape) { note_shape(shape); }

// The size in x that it ran with, 0 without clusters, or the error negated.
static int size_in(Launch &launch, void (*kernel)(Shape *)) {
    static Shape *shape = device_array<Shape>(1);
    cudaError_t error = launch.of(kernel, shape);
    EQUAL(cudaGetLastError(), error);
    return error ? -error : int(fetch(shape).x * fetch(shape).is_explicit);
}
static int size_in(Launch &&launch, void (*kernel)(Shape *)) { return size_in(launch, kernel); }
constexpr int BAD_SIZE = -cudaErrorInvalidClusterSize;

CASE(launch_sizes_from_attributes) {
    EQUAL(size_in(Launch(4, 32), any_size), 0);
    EQUAL(size_in(Launch(4, 32).in(0, 0, 0), any_size), 0);
    EQUAL(size_in(Launch(4, 32).in(1), any_size), 1);
    EQUAL(size_in(Launch(6, 32).in(3), any_size), 3);
    EQUAL(size_in(Launch(4, 32).in(2, 0, 0), any_size), BAD_SIZE);
    EQUAL(size_in(Launch(5, 32).in(2), any_size), BAD_SIZE);
    SAID("5 blocks in x, which is no multiple of the cluster's 2");
    EQUAL(size_in(Launch(dim3(2, 3, 2), 32).in(2, 2, 2), any_size), BAD_SIZE);
    EQUAL(size_in(Launch(5, 2048).in(2), any_size), -cudaErrorInvalidValue);
    EQUAL(size_in(Launch(8, 32).in(2).preferring(4), any_size), 2);
    EQUAL(size_in(Launch(8, 32).in(2).preferring(3), any_size), BAD_SIZE);
    EQUAL(size_in(Launch(8, 32).preferring(4), any_size), BAD_SIZE);
    EQUAL(size_in(Launch(9, 32).in(9), any_size), BAD_SIZE);
    SAID("cudaFuncAttributeNonPortableClusterSizeAllowed");
    OK(cudaFuncSetAttribute(any_size, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    EQUAL(size_in(Launch(16, 32).in(16), any_size), 16);
    EQUAL(size_in(Launch(17, 32).in(17), any_size), BAD_SIZE);
    EQUAL(size_in(Launch(8, 32).in(2).cooperative(), any_size), 2);
    EQUAL(size_in(Launch(2112, 32).in(2).cooperative(), any_size), -cudaErrorCooperativeLaunchTooLarge);
}

CASE(launch_sizes_from_the_kernel) {
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, in_pairs));
    HOLDS(attributes.clusterDimMustBeSet && attributes.requiredClusterWidth == 2 && attributes.requiredClusterDepth == 1);
    EQUAL(size_in(Launch(4, 32), in_pairs), 2);
    EQUAL(size_in(Launch(4, 32).in(2), in_pairs), 2);
    EQUAL(size_in(Launch(5, 32), in_pairs), BAD_SIZE);
    EQUAL(size_in(Launch(4, 32).in(4), in_pairs), BAD_SIZE);
    SAID("it requires clusters of 2 x 1 x 1");
    FAILS(cudaFuncSetAttribute(in_pairs, cudaFuncAttributeRequiredClusterWidth, 4), cudaErrorInvalidValue);
    EQUAL(size_in(Launch(4, 32), some_size), BAD_SIZE);
    EQUAL(size_in(Launch(4, 32).in(4), some_size), 4);
    EQUAL(size_in(Launch(8, 32).in(4), up_to_four), 4);
    EQUAL(size_in(Launch(8, 32).in(8), up_to_four), BAD_SIZE);

    OK(cudaFuncSetAttribute(any_size, cudaFuncAttributeRequiredClusterWidth, 2));
    EQUAL(size_in(Launch(4, 32), any_size), BAD_SIZE);
    OK(cudaFuncSetAttribute(any_size, cudaFuncAttributeRequiredClusterHeight, 1));
    OK(cudaFuncSetAttribute(any_size, cudaFuncAttributeRequiredClusterDepth, 1));
    EQUAL(size_in(Launch(4, 32), any_size), 2);
    EQUAL(size_in(Launch(4, 32).in(4), any_size), BAD_SIZE);
}

#if CUDART_VERSION >= 13000
__global__ void __block_size__((64, 1, 1), (2, 1, 1)) sized(Shape *shape) {
    note_shape(shape);
    expect(blockDim.x == 64);
}

CASE(launch_whose_grid_counts_clusters) {
    Shape *shape = device_array<Shape>(1);
    sized<<<3>>>(shape);
    HOLDS(fetch(shape).x == 2 && fetch(shape).blocks == 6);
    EQUAL(wrong_results(), 0);
    EQUAL(size_in(Launch(4, 32), sized), -cudaErrorInvalidValue);
}
#endif

CASE(launch_through_the_driver) {
    Shape *shape = device_array<Shape>(1);
    CUfunction function;
    OK(cudaGetFuncBySymbol(&function, (void *)any_size));
    CUlaunchAttribute attribute = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
    attribute.value.clusterDim = {2, 1, 1};
    CUlaunchConfig config = {4, 1, 1, 1024, 1, 1, 0, nullptr, &attribute, 1};
    void *arguments[] = {&shape};
    OK(cuLaunchKernelEx(&config, function, arguments, nullptr));
    EQUAL(fetch(shape).x, 2);
    int number = 0;
    OK(cuOccupancyMaxActiveClusters(&number, function, &config));
    EQUAL(number, 132);
    OK(cuOccupancyMaxPotentialClusterSize(&number, function, &config));
    EQUAL(number, 8);
    config.gridDimX = 5;
    EQUAL(cuLaunchKernelEx(&config, function, arguments, nullptr), CUDA_ERROR_INVALID_CLUSTER_SIZE);
    OK(cudaGetFuncBySymbol(&function, (void *)in_pairs));
    OK(cuFuncGetAttribute(&number, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, function));
    EQUAL(number, 2);
    OK(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, 0));
    EQUAL(number, 1);
}

CASE(launch_in_a_graph) {
    Shape *shape = device_array<Shape>(1);
    cudaStream_t stream;
    cudaGraph_t graph;
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    Launch launch(4, 32);
    launch.in(2).config.stream = stream;
    OK(launch.of(any_size, shape));
    OK(cudaStreamEndCapture(stream, &graph));
    cudaGraphExec_t executable = instantiate(graph);
    OK(cudaGraphLaunch(executable, 0));
    EQUAL(fetch(shape).x, 2);

    cudaGraphNode_t node;
    size_t count = 1;
    OK(cudaGraphGetNodes(graph, &node, &count));
    cudaLaunchAttributeValue value = {};
    value.clusterDim = {3, 1, 1};
    FAILS(cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeClusterDimension, &value), cudaErrorInvalidClusterSize);
    OK(cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributeClusterDimension, &value));
    EQUAL(value.clusterDim.x, 2);
    value.clusterDim.x = 4;
    OK(cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeClusterDimension, &value));
    OK(cudaGraphLaunch(instantiate(graph), 0));
    EQUAL(fetch(shape).x, 4);
}

static int resident(Launch &launch, void (*kernel)(Shape *) = any_size) {
    int clusters = 0;
    cudaError_t error = cudaOccupancyMaxActiveClusters(&clusters, kernel, &launch.config);
    EQUAL(cudaGetLastError(), error);
    return error ? -error : clusters;
}

// Chips differ in the sizes of their GPCs. These answers are those of the H100 that the preset describes.
CASE(launch_occupancy) {
    EQUAL(resident(Launch(4, 32).in(0, 0, 0)), 0);
    EQUAL(resident(Launch(4, 32).in(1)), 1056);
    EQUAL(resident(Launch(4, 32).in(0, 0, 0), in_pairs), 528);
    EQUAL(resident(Launch(5, 32).in(2)), BAD_SIZE);
    EQUAL(resident(Launch(4, 0).in(2)), -cudaErrorInvalidValue);
    EQUAL(resident(Launch(4, 2048).in(2)), 0);
    EQUAL(resident(Launch(4, 32).in(2).with_shared(100000)), 0);
    int largest = 0;
    OK(cudaOccupancyMaxPotentialClusterSize(&largest, any_size, &Launch(5, 32).in(0, 0, 0).config));
    EQUAL(largest, 8);
    OK(cudaFuncSetAttribute(any_size, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    OK(cudaOccupancyMaxPotentialClusterSize(&largest, any_size, &Launch(5, 32).in(0, 0, 0).config));
    EQUAL(largest, 16);
    if (!simulated()) return;
    OK(cudaFuncSetAttribute(any_size, cudaFuncAttributeMaxDynamicSharedMemorySize, 200000));
    const int alone[] = {132, 66, 39, 30, 22, 17, 15, 15, 9, 7, 7, 7, 7, 7, 7, 7};
    const int spread[] = {1056, 528, 327, 248, 193, 163, 139, 124, 102, 88, 81, 74, 67, 65, 58, 58};
    const int balanced[] = {396, 198, 132, 96, 73, 66, 47, 45, 39, 32, 30, 30, 24, 22, 22, 22};
    for (unsigned size = 1; size <= 16; size++) {
        EQUAL(resident(Launch(size, 128).in(size).with_shared(200000)), alone[size - 1]);
        EQUAL(resident(Launch(size, 128).in(size)), spread[size - 1]);
        EQUAL(resident(Launch(size, 128).in(size).with_shared(60000).balanced()), balanced[size - 1]);
    }
}

__global__ void check_registers() {
    cg::cluster_group cluster = cg::this_cluster();
    dim3 size = cluster.dim_blocks(), within = cluster.block_index(), id = cg::this_grid().cluster_index();
    expect(size.x == 2 && size.y == 3 && size.z == 1 && cluster.num_blocks() == 6 && cluster.num_threads() == 6 * 40);
    expect(id.x * 2 + within.x == blockIdx.x && id.y * 3 + within.y == blockIdx.y && id.z == blockIdx.z && !within.z);
    expect(cluster.block_rank() == within.x + 2 * within.y && within.x < 2 && within.y < 3);
    expect(cluster.thread_rank() == cluster.block_rank() * 40 + threadIdx.x);
    dim3 clusters = cg::this_grid().dim_clusters();
    expect(clusters.x == 3 && clusters.y == 2 && clusters.z == 2);
    // The blocks that share its memory are those that the registers say.
    __shared__ dim3 own_id;
    if (!threadIdx.x) own_id = blockIdx;
    cluster.sync();
    dim3 last = *cluster.map_shared_rank(&own_id, 5);
    expect(last.x == id.x * 2 + 1 && last.y == id.y * 3 + 2 && last.z == id.z);
    cluster.sync();
}

CASE(launch_registers) {
    OK(Launch(dim3(6, 6, 2), 40).in(2, 3).of(check_registers));
    EQUAL(wrong_results(), 0);
}

// No block ends before all have started.
__global__ void find_sms(unsigned *sms, unsigned *started) {
    sms[blockIdx.x] = SPECIAL("smid");
    atomicAdd(started, 1);
    while (atomicAdd(started, 0) < gridDim.x) __nanosleep(1000);
}

CASE(launch_as_many_as_the_occupancy_says) {
    OK(cudaFuncSetAttribute(find_sms, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000));
    for (unsigned size : {3, 8}) {
        Launch launch(size, 1);
        int clusters = 0;
        OK(cudaOccupancyMaxActiveClusters(&clusters, find_sms, &launch.in(size).with_shared(100000).config));
        launch.config.gridDim = clusters * size;
        unsigned *sms = device_array<unsigned>(clusters * size);
        OK(launch.of(find_sms, sms, device_array<unsigned>(1)));
        std::vector<unsigned> found = fetch_all(sms, clusters * size);
        for (auto first = found.begin(); first != found.end(); first += size) {
            EQUAL(std::set<unsigned>(first, first + size).size(), size);
            auto gpc_of = [](unsigned sm) { return sm < 64 ? sm / 2 % 8 : sm < 120 ? (sm - 64) / 2 % 7 + 1 : sm / 2 - 54; };
            for (unsigned rank = 0; simulated() && rank < size; rank++) EQUAL(gpc_of(first[rank]), gpc_of(*first));
        }
    }
}
