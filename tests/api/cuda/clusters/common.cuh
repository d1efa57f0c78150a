// A launch in clusters, and what its kernels use.

#define PTX(text, ...) asm volatile(text : __VA_ARGS__ : "memory")
#define SPECIAL(name)                                                                                                  \
    ({                                                                                                                 \
        unsigned value;                                                                                                \
        asm volatile("mov.u32 %0, %%" name ";" : "=r"(value));                                                         \
        value;                                                                                                         \
    })

struct Launch {
    cudaLaunchConfig_t config = {};
    cudaLaunchAttribute attributes[4] = {};

    Launch(dim3 grid, dim3 block) { config.gridDim = grid, config.blockDim = block, config.attrs = attributes; }
    cudaLaunchAttributeValue &add(cudaLaunchAttributeID id) {
        attributes[config.numAttrs].id = id;
        return attributes[config.numAttrs++].val;
    }
    Launch &in(unsigned x, unsigned y = 1, unsigned z = 1) {
        add(cudaLaunchAttributeClusterDimension).clusterDim = {x, y, z};
        return *this;
    }
    Launch &preferring(unsigned x) {
        add(cudaLaunchAttributePreferredClusterDimension).preferredClusterDim = {x, 1, 1};
        return *this;
    }
    Launch &balanced() {
        add(cudaLaunchAttributeClusterSchedulingPolicyPreference).clusterSchedulingPolicyPreference =
            cudaClusterSchedulingPolicyLoadBalancing;
        return *this;
    }
    Launch &cooperative() { return add(cudaLaunchAttributeCooperative).cooperative = 1, *this; }
    Launch &with_shared(size_t bytes) { return config.dynamicSmemBytes = bytes, *this; }

    template <class... Parameters, class... Arguments> cudaError_t of(void (*kernel)(Parameters...), Arguments... arguments) {
        return cudaLaunchKernelEx(&config, kernel, arguments...);
    }
};

template <class T> std::vector<T> fetch_all(const T *array, size_t count) {
    std::vector<T> values(count);
    OK(cudaMemcpy(values.data(), array, count * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
}

// Kernels count what they find wrong here.
__device__ int wrong;
__device__ void expect(bool holds) {
    if (!holds) atomicAdd(&wrong, 1);
}
static int wrong_results() {
    int count = -1;
    OK(cudaMemcpyFromSymbol(&count, wrong, sizeof count));
    return count;
}

__device__ unsigned shared_address(const void *own) { return __cvta_generic_to_shared(own); }

__device__ unsigned at_rank(const void *own, unsigned rank) {
    unsigned address;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(shared_address(own)), "r"(rank));
    return address;
}

__device__ void await_phase(const uint64_t *mbarrier, unsigned parity) {
    PTX("{ .reg .pred done; again: mbarrier.try_wait.parity.acquire.cluster.shared.b64 done, [%0], %1; @!done bra again; }",
        : "r"(shared_address(mbarrier)), "r"(parity));
}
