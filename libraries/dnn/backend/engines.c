// Engines, and the heuristics and plans that lead to them. A graph's first engine may use the tensor cores. One of
// floats has a second, which does not: programs choose that one, by its lack of a note, to keep clear of TF32.
#include "libraries/dnn/backend/backend.h"

enum { WITH_TENSOR_CORES };

static int64_t engine_count(const struct descriptor *graph) {
    return whole_of(graph, OPERATIONGRAPH_ENGINE_GLOBAL_COUNT);
}

static void add_whole(struct descriptor *descriptor, enum attribute_name name, int64_t whole) {
    add_value(descriptor, name, (union value){whole});
}

static void require_kind(struct call *call, const struct descriptor *descriptor, enum attribute_name name,
                         enum descriptor_kind kind) {
    REQUIRE(call, part_of(descriptor, name)->kind == kind, "its attribute %u needs a descriptor of type %u", name,
            kind);
}

static void finalise_engine(struct call *call, struct descriptor *engine) {
    enum { TENSOR_CORE_NOTE };
    int64_t index = whole_of(engine, ENGINE_GLOBAL_INDEX),
            count = engine_count(part_of(engine, ENGINE_OPERATION_GRAPH));
    if (REQUIRE(call, index >= 0 && index < count, "there is no engine %ld, as the graph has %ld", index, count) &&
        index == WITH_TENSOR_CORES)
        add_whole(engine, ENGINE_NUMERICAL_NOTE, TENSOR_CORE_NOTE);
}

static void suggest_engines(struct call *call, struct descriptor *heuristics) {
    enum { FALLBACK_MODE = 2 };
    require_kind(call, heuristics, ENGINEHEUR_OPERATION_GRAPH, KIND_OPERATIONGRAPH);
    const struct descriptor *graph = part_of(heuristics, ENGINEHEUR_OPERATION_GRAPH);
    int64_t count = engine_count(graph), first = whole_of(heuristics, ENGINEHEUR_MODE) == FALLBACK_MODE ? count - 1 : 0;
    for (int64_t index = first; !call->outcome && index < count; index++) {
        struct descriptor engine = {.kind = KIND_ENGINE}, configuration = {.kind = KIND_ENGINECFG};
        add_part(&engine, ENGINE_OPERATION_GRAPH, graph);
        add_whole(&engine, ENGINE_GLOBAL_INDEX, index);
        finalise(call, &engine);
        add_part(&configuration, ENGINECFG_ENGINE, &engine);
        finalise(call, &configuration);
        add_part(heuristics, ENGINEHEUR_RESULTS, &configuration);
        clear_descriptor(&configuration);
        clear_descriptor(&engine);
    }
}

void finalise(struct call *call, struct descriptor *descriptor) {
    switch (descriptor->kind) {
    case KIND_OPERATIONGRAPH: {
        bool has_floats = convolution_of_graph(call, descriptor, NULL).x.type == NUMBER_F32;
        if (!call->outcome) add_whole(descriptor, OPERATIONGRAPH_ENGINE_GLOBAL_COUNT, 1 + has_floats);
        break;
    }
    case KIND_ENGINE: finalise_engine(call, descriptor); break;
    case KIND_ENGINEHEUR: suggest_engines(call, descriptor); break;
    case KIND_ENGINECFG:
        require_kind(call, descriptor, ENGINECFG_ENGINE, KIND_ENGINE);
        if (!call->outcome) add_whole(descriptor, ENGINECFG_WORKSPACE_SIZE, 0);
        break;
    case KIND_EXECUTION_PLAN:
        require_kind(call, descriptor, EXECUTION_PLAN_ENGINE_CONFIG, KIND_ENGINECFG);
        if (!call->outcome) add_whole(descriptor, EXECUTION_PLAN_WORKSPACE_SIZE, 0);
        break;
    case KIND_VARIANT_PACK:
        REQUIRE(call,
                value_count(descriptor, VARIANT_PACK_UNIQUE_IDS) == value_count(descriptor, VARIANT_PACK_DATA_POINTERS),
                "a variant pack needs as many pointers as IDs");
        break;
    default: break;
    }
    descriptor->is_final = !call->outcome;
}

void execute(struct call *call, const struct descriptor *plan, const struct descriptor *pack) {
    const struct descriptor *engine = part_of(part_of(plan, EXECUTION_PLAN_ENGINE_CONFIG), ENGINECFG_ENGINE);
    struct convolution convolution = convolution_of_graph(call, part_of(engine, ENGINE_OPERATION_GRAPH), pack);
    convolution.allows_tf32 = whole_of(engine, ENGINE_GLOBAL_INDEX) == WITH_TENSOR_CORES;
    run_convolution(call, convolution);
}
