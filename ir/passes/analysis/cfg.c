#include "ir/passes/analysis/cfg.h"

#include <string.h>

static bool falls_through(const struct ir_inst *inst) { return !ir_is(inst, IR_LEAVES) || ir_is_guarded(inst); }

void cfg_add_edge(struct cfg *cfg, uint32_t from, uint32_t to) {
    array_push(&cfg->blocks.items[from].successors, to);
    array_push(&cfg->blocks.items[to].predecessors, from);
}

struct cfg cfg_build(const struct ir_function *function) {
    const struct ir_inst *code = function->code.items;
    struct cfg cfg = {.block_of_inst = NEW_ARRAY(uint32_t, function->code.count),
                      .block_of_label = NEW_ARRAY(uint32_t, function->label_count)};
    for (uint32_t i = 0; i < function->code.count; i++) {
        bool opens_labels = code[i].opcode == IR_LABEL && (!i || code[i - 1].opcode != IR_LABEL);
        if (!i || opens_labels || is_branch(&code[i - 1]) || !falls_through(&code[i - 1]))
            array_push(&cfg.blocks, {.first = i});
        array_last(&cfg.blocks).end = i + 1;
        cfg.block_of_inst[i] = cfg.blocks.count - 1;
        if (code[i].opcode == IR_LABEL) cfg.block_of_label[code[i].operands[0].index] = cfg.blocks.count - 1;
    }
    for (uint32_t block = 0; block < cfg.blocks.count; block++) {
        const struct ir_inst *last = &code[cfg.blocks.items[block].end - 1];
        if (falls_through(last) && block + 1 < cfg.blocks.count) cfg_add_edge(&cfg, block, block + 1);
        for (unsigned i = 0; is_branch(last) && i < last->source_count; i++)
            if (last->operands[i].kind == IR_TARGET)
                cfg_add_edge(&cfg, block, cfg.block_of_label[last->operands[i].index]);
    }
    return cfg;
}

void cfg_free(struct cfg *cfg) {
    array_each (block, &cfg->blocks) {
        array_free(&block->successors);
        array_free(&block->predecessors);
    }
    array_free(&cfg->blocks);
    free(cfg->block_of_inst);
    free(cfg->block_of_label);
}

static const block_list *edges(const struct cfg *cfg, uint32_t block, bool backward) {
    return backward ? &cfg->blocks.items[block].predecessors : &cfg->blocks.items[block].successors;
}

// A block in the depth-first search. Its fields hold numbers in the order of that search, where the root is 0.
struct vertex {
    uint32_t block, parent, edges_tried;
    uint32_t semidominator, dominator;
    uint32_t ancestor, least; // a short cut up the search tree, and the vertex on it with the least semidominator
    uint32_t first_waiting, next_waiting; // lists, ending in 0, of the vertices with one semidominator
};

// Returns how many blocks it reaches.
static uint32_t search(const struct cfg *cfg, uint32_t root, bool backward, struct vertex *vertices,
                       uint32_t *numbers) {
    uint32_t count = 1;
    vertices[0] = (struct vertex){.block = root, .parent = NO_BLOCK};
    numbers[root] = 0;
    for (uint32_t at = 0; at != NO_BLOCK;) {
        const block_list *next = edges(cfg, vertices[at].block, backward);
        if (vertices[at].edges_tried == next->count) {
            at = vertices[at].parent;
            continue;
        }
        uint32_t block = next->items[vertices[at].edges_tried++];
        if (numbers[block] != NO_BLOCK) continue;
        vertices[count] =
            (struct vertex){.block = block, .parent = at, .semidominator = count, .ancestor = at, .least = count};
        at = numbers[block] = count++;
    }
    return count;
}

// Of the vertices from `from` up the tree whose numbers are `done` or more, the one with the least semidominator.
static uint32_t least_above(struct vertex *vertices, uint32_t from, uint32_t done, block_list *path) {
    for (uint32_t at = from; at >= done && vertices[at].ancestor >= done; at = vertices[at].ancestor)
        array_push(path, at);
    while (path->count) {
        struct vertex *vertex = &vertices[array_pop(path)], *above = &vertices[vertex->ancestor];
        if (vertices[above->least].semidominator < vertices[vertex->least].semidominator) vertex->least = above->least;
        vertex->ancestor = above->ancestor;
    }
    return vertices[from].least;
}

// Lengauer and Tarjan's algorithm, which stays fast when thousands of branches lead to one block.
uint32_t *cfg_dominators(const struct cfg *cfg, uint32_t root, bool backward) {
    size_t bytes = cfg->blocks.count * sizeof(uint32_t);
    uint32_t *numbers = memset(must_calloc(bytes, 1), 0xff, bytes),
             *dominator = memset(must_calloc(bytes, 1), 0xff, bytes);
    struct vertex *vertices = NEW_ARRAY(struct vertex, cfg->blocks.count);
    uint32_t count = search(cfg, root, backward, vertices, numbers);
    block_list path = {0};
    for (uint32_t at = count - 1; at > 0; at--) {
        struct vertex *vertex = &vertices[at], *parent = &vertices[vertex->parent];
        array_each (from, edges(cfg, vertex->block, !backward)) {
            if (numbers[*from] == NO_BLOCK) continue;
            uint32_t least = least_above(vertices, numbers[*from], at + 1, &path);
            vertex->semidominator = MIN(vertex->semidominator, vertices[least].semidominator);
        }
        vertex->next_waiting = vertices[vertex->semidominator].first_waiting;
        vertices[vertex->semidominator].first_waiting = at;
        for (uint32_t waiting = parent->first_waiting; waiting; waiting = vertices[waiting].next_waiting) {
            uint32_t least = least_above(vertices, waiting, at, &path);
            vertices[waiting].dominator = vertices[least].semidominator < vertex->parent ? least : vertex->parent;
        }
        parent->first_waiting = 0;
    }
    for (struct vertex *vertex = vertices; vertex < vertices + count; vertex++) {
        if (vertex->dominator != vertex->semidominator) vertex->dominator = vertices[vertex->dominator].dominator;
        dominator[vertex->block] = vertices[vertex->dominator].block;
    }
    array_free(&path);
    free(vertices);
    free(numbers);
    return dominator;
}

struct dominance *cfg_dominance(const struct cfg *cfg) {
    size_t count = cfg->blocks.count;
    uint32_t *parent = cfg_dominators(cfg, 0, false), *children_left = NEW_ARRAY(uint32_t, count);
    struct dominance *tree = NEW_ARRAY(struct dominance, count);
    block_list leaves_first = {0};
    for (uint32_t block = 1; block < count; block++)
        if (parent[block] != NO_BLOCK) children_left[parent[block]]++;
    for (uint32_t block = 1; block < count; block++)
        if (parent[block] != NO_BLOCK && !children_left[block]) array_push(&leaves_first, block);
    for (size_t i = 0; i < leaves_first.count; i++) {
        uint32_t block = leaves_first.items[i], up = parent[block];
        tree[block].number = 1 + tree[up].size; // for now, relative to the parent's
        tree[up].size += ++tree[block].size;
        if (!--children_left[up] && up) array_push(&leaves_first, up);
    }
    tree[0].size++;
    while (leaves_first.count) {
        uint32_t block = array_pop(&leaves_first);
        tree[block].number += tree[parent[block]].number;
    }
    array_free(&leaves_first);
    free(children_left);
    free(parent);
    return tree;
}
