// A graph as text for Graphviz.
#include "frontend-cuda/graphs/graph.h"
#include "frontend-cuda/loading/module.h"
#include "frontend-cuda/memory/pool.h"

#include <errno.h>
#include <stdio.h>

enum { VERBOSE = 1, SHOW_ATTRIBUTES = 1 << 9, SHOW_HANDLES = 1 << 10 };

static const struct {
    const char *label;
    unsigned flag; // that asks for its parameters
} types[] = {
    [NODE_KERNEL] = {"kernel", 1 << 2},
    [NODE_COPY] = {"memcpy", 1 << 3},
    [NODE_FILL] = {"memset", 1 << 4},
    [NODE_HOST] = {"host", 1 << 5},
    [NODE_GRAPH] = {"graph", 0},
    [NODE_EMPTY] = {"empty", 0},
    [NODE_WAIT_EVENT] = {"wait event", 1 << 6},
    [NODE_RECORD_EVENT] = {"record event", 1 << 6},
    [NODE_ALLOCATE] = {"allocate", VERBOSE},
    [NODE_FREE] = {"free", VERBOSE},
    [NODE_CONDITIONAL] = {"conditional", 1 << 15},
};

static void print_parameters(FILE *out, const struct work *work) {
    const struct kernel_description *kernel = &work->kernel.description;
    const struct tw_copy *copy = &work->copy.command;
    const struct fill_description *fill = &work->fill.description;
    if (work->type == NODE_KERNEL)
        fprintf(out, "\\n<<<{%u,%u,%u},{%u,%u,%u},%u>>>", kernel->grid.x, kernel->grid.y, kernel->grid.z,
                kernel->block.x, kernel->block.y, kernel->block.z, kernel->shared_bytes);
    else if (work->type == NODE_COPY)
        fprintf(out, "\\n%" PRIu64 " bytes from %p to %p", copy->row_bytes * copy->rows * copy->slices,
                pointer_to(copy->from.address), pointer_to(copy->to.address));
    else if (work->type == NODE_FILL)
        fprintf(out, "\\n%zu bytes of %#x at %p", fill->width * fill->element_bytes * fill->height, fill->value,
                fill->pointer);
    else if (work->type == NODE_HOST)
        fprintf(out, "\\ndata %p", work->host.description.data);
    else if (work->type == NODE_CONDITIONAL)
        fprintf(out, "\\ncondition %u", work->conditional.number);
    else if (is_memory_work(work))
        fprintf(out, "\\n%" PRIu64 " bytes at %p", work->block->bytes, work->block->handle.key);
    else if (types[work->type].flag)
        fprintf(out, "\\nevent %p", work->event);
}

static void print_label(FILE *out, const struct node *node, unsigned flags) {
    const struct work *work = &node->work;
    fprintf(out, "%zu: %s", node->index, types[work->type].label);
    static const char *const kinds[] = {[TW_PLAN_IF] = "if", [TW_PLAN_WHILE] = "while", [TW_PLAN_SWITCH] = "switch"};
    if (work->type == NODE_CONDITIONAL) fprintf(out, "\\n%s", kinds[work->conditional.kind]);
    struct function_state *state;
    // The name in the PTX has nothing that would need quoting.
    if (work->type == NODE_KERNEL && !find_kernel_of(work, &state))
        fprintf(out, "\\n%s", tw_kernel_info(state->kernel)->name);
    if (flags & types[work->type].flag) print_parameters(out, work);
    if (flags & SHOW_ATTRIBUTES && work->type == NODE_KERNEL)
        fprintf(out, "\\ncooperative %d, priority %d", work->kernel.settings.cooperative,
                priority_of(&work->kernel.settings));
    if (flags & SHOW_HANDLES) fprintf(out, "\\nnode %p", node->handle.key);
}

static void print_graph(FILE *out, const struct graph *graph, unsigned flags) {
    array_each (item, &graph->nodes) {
        const struct node *node = *item;
        fprintf(out, "    %" PRIu64 " [label=\"", node->id);
        print_label(out, node, flags);
        fputs("\"];\n", out);
        array_each (dependency, &node->dependencies.nodes)
            fprintf(out, "    %" PRIu64 " -> %" PRIu64 ";\n", (*dependency)->id, node->id);
        each_inner_graph(inner, &node->work) {
            fprintf(out, "    subgraph cluster_%" PRIu64 " {\n    label=\"", (*inner)->id);
            if (node->work.type == NODE_CONDITIONAL) fprintf(out, "body %td, a ", inner - inner_graphs(&node->work));
            fprintf(out, "graph of node %zu\";\n", node->index);
            print_graph(out, *inner, flags);
            fputs("    }\n", out);
        }
    }
}

API(cudaGraphDebugDotPrint, cuda_handle key, const char *path, unsigned flags) {
    ENTER();
    const struct graph *graph = FIND(graph, key);
    REQUIRE_POINTER(path);
    FILE *out = fopen(path, "we");
    if (out) {
        fputs("digraph {\n", out);
        print_graph(out, graph, flags & VERBOSE ? ~0U : flags);
        fputs("}\n", out);
    }
    if (out && fclose(out) == 0) return CUDA_OK;
    return fail(CUDA_OPERATING_SYSTEM, "cannot write %s: %s", path, strerror(errno));
}
