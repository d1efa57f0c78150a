// Graph algorithms: uneven loops, dependent loads and scattered atomics.
#include "cases.h"

struct Graph {
    std::vector<int> starts{0}, sources, targets;
};

// A few vertices have many times the usual degree, and low numbers are popular targets. Each list is sorted.
static Graph skewed_graph(int vertices, int usual_degree) {
    Graph graph;
    for (int v = 0; v < vertices; v++) {
        int degree = 1 + pick(2 * usual_degree);
        if (pick(64) == 0) degree *= 6;
        std::vector<int> list(degree);
        for (int &target : list) target = pick(1 + pick(vertices));
        std::sort(list.begin(), list.end());
        list.erase(std::unique(list.begin(), list.end()), list.end());
        graph.targets.insert(graph.targets.end(), list.begin(), list.end());
        graph.sources.resize(graph.targets.size(), v);
        graph.starts.push_back(int(graph.targets.size()));
    }
    return graph;
}

__global__ void bfs_level(const int *starts, const int *targets, int *levels, int level, int *changed, int n) {
    int v = blockIdx.x * blockDim.x + threadIdx.x;
    if (v >= n || levels[v] != level) return;
    for (int e = starts[v]; e < starts[v + 1]; e++) {
        int next = targets[e];
        if (levels[next] < 0) {
            levels[next] = level + 1;
            *changed = 1;
        }
    }
}

static void run_bfs_level() {
    int n = 1 << 18;
    Graph graph = skewed_graph(n, 6);
    int *levels = device_array<int>(n, [](int) { return std::max(pick(8) - 4, -1); });
    bfs_level<<<blocks_for(n, 256), 256>>>(to_device(graph.starts), to_device(graph.targets), levels, 3,
                                           device_zeros<int>(1), n);
    print_exact("bfs_level", levels, n);
}

// A warp for each vertex.
__global__ void pagerank(const int *__restrict__ starts, const int *__restrict__ targets,
                         const float *__restrict__ shares, float *ranks, float damping, int n) {
    int v = (blockIdx.x * blockDim.x + threadIdx.x) / warpSize, lane = threadIdx.x % warpSize;
    if (v >= n) return;
    float sum = 0;
    for (int e = starts[v] + lane; e < starts[v + 1]; e += warpSize) sum += shares[targets[e]];
    for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(0xffffffff, sum, offset);
    if (lane == 0) ranks[v] = (1 - damping) / n + damping * sum;
}

static void run_pagerank() {
    int n = 24000;
    Graph graph = skewed_graph(n, 32);
    float *shares = device_reals<float>(n), *ranks = device_zeros<float>(n);
    pagerank<<<blocks_for(n * 32, 256), 256>>>(to_device(graph.starts), to_device(graph.targets), shares, ranks, 0.85f,
                                               n);
    print_close("pagerank", ranks, n);
}

// A thread for each edge intersects the lists of its two ends.
__global__ void count_triangles(const int *starts, const int *sources, const int *targets, unsigned long long *total,
                                int edges) {
    unsigned count = 0;
    for (int e = blockIdx.x * blockDim.x + threadIdx.x; e < edges; e += gridDim.x * blockDim.x) {
        int u = sources[e], v = targets[e];
        int i = starts[u], i_end = starts[u + 1], j = starts[v], j_end = starts[v + 1];
        while (i < i_end && j < j_end) {
            int a = targets[i], b = targets[j];
            if (a <= b) i++;
            if (b <= a) j++;
            if (a == b) count++;
        }
    }
    if (count) atomicAdd(total, (unsigned long long)count);
}

static void run_count_triangles() {
    Graph graph = skewed_graph(8192, 8);
    auto *total = device_zeros<unsigned long long>(1);
    count_triangles<<<264, 128>>>(to_device(graph.starts), to_device(graph.sources), to_device(graph.targets), total,
                                  int(graph.targets.size()));
    print_exact("count_triangles", total, 1);
}

// One round of Bellman-Ford.
__global__ void relax_edges(const int *sources, const int *targets, const int *weights, const int *before, int *after,
                            int edges) {
    int e = blockIdx.x * blockDim.x + threadIdx.x;
    if (e >= edges) return;
    int v = targets[e], distance = before[sources[e]] + weights[e];
    if (distance < before[v]) atomicMin(&after[v], distance);
}

static void run_relax_edges() {
    int n = 100000;
    Graph graph = skewed_graph(n, 7);
    int edges = int(graph.targets.size());
    int *weights = device_below<int>(edges, 100), *before = device_below<int>(n, 1000);
    int *after = to_device(to_host(before, n));
    relax_edges<<<blocks_for(edges, 512), 512>>>(to_device(graph.sources), to_device(graph.targets), weights, before,
                                                 after, edges);
    print_exact("relax_edges", after, n);
}

// The third phase of blocked Floyd-Warshall: every tile outside the pivot's row and column.
__global__ void floyd_warshall(int *distances, int pivot, int n) {
    if (blockIdx.x == pivot || blockIdx.y == pivot) return;
    __shared__ int to_pivot[32][32], from_pivot[32][32];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 32 + y, column = blockIdx.x * 32 + x;
    to_pivot[y][x] = distances[row * n + pivot * 32 + x];
    from_pivot[y][x] = distances[(pivot * 32 + y) * n + column];
    __syncthreads();
    int best = distances[row * n + column];
    for (int k = 0; k < 32; k++) best = min(best, to_pivot[y][k] + from_pivot[k][x]);
    distances[row * n + column] = best;
}

static void run_floyd_warshall() {
    int n = 896;
    int *distances = device_below<int>(n * n, 10000);
    floyd_warshall<<<dim3(n / 32, n / 32), dim3(32, 32)>>>(distances, 5, n);
    print_exact("floyd_warshall", distances, n * n);
}

// Labels each vertex of a union-find forest with its root, and counts the components' sizes.
__global__ void find_roots(const int *parents, int *labels, int *sizes, int n) {
    int v = blockIdx.x * blockDim.x + threadIdx.x;
    if (v >= n) return;
    int root = v;
    while (parents[root] != root) root = parents[root];
    labels[v] = root;
    atomicAdd(&sizes[root], 1);
}

static void run_find_roots() {
    int n = 200000;
    int *parents = device_array<int>(n, [](int v) { return v < 2000 ? v : pick(v); });
    int *labels = device_zeros<int>(n), *sizes = device_zeros<int>(n);
    find_roots<<<blocks_for(n, 256), 256>>>(parents, labels, sizes, n);
    print_exact("find_roots.labels", labels, n);
    print_exact("find_roots.sizes", sizes, n);
}

int main(int argc, char **argv) {
    return run_cases(argc, argv,
                     {CASE(bfs_level), CASE(pagerank), CASE(count_triangles), CASE(relax_edges), CASE(floyd_warshall),
                      CASE(find_roots)});
}
