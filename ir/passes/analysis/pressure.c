#include "ir/passes/analysis/pressure.h"

#include "base/alloc.h"

// A node, with the instructions below it.
struct subtree {
    size_t node, first, count;
};

static struct subtree half_of(struct subtree tree, unsigned side) {
    return (struct subtree){2 * tree.node + side, tree.first + side * tree.count / 2, tree.count / 2};
}

static void sum_up(struct pressure_node *nodes, size_t node) {
    nodes[node].most = nodes[node].added + MAX(nodes[2 * node].most, nodes[2 * node + 1].most);
}

struct pressure pressure_create(const int *changes, size_t count) {
    size_t leaves = 1;
    while (leaves < count) leaves *= 2;
    struct pressure_node *nodes = NEW_ARRAY(struct pressure_node, 2 * leaves);
    int rows = 0;
    for (size_t i = 0; i < count; i++) nodes[leaves + i].most = rows += changes[i];
    for (size_t node = leaves; node-- > 1;) sum_up(nodes, node);
    return (struct pressure){leaves, nodes};
}

static bool exceeds(const struct pressure_node *nodes, struct subtree tree, size_t first, size_t end, int rows) {
    if (end <= tree.first || first >= tree.first + tree.count || nodes[tree.node].most <= rows) return false;
    if (first <= tree.first && tree.first + tree.count <= end) return true;
    rows -= nodes[tree.node].added;
    return exceeds(nodes, half_of(tree, 0), first, end, rows) || exceeds(nodes, half_of(tree, 1), first, end, rows);
}

bool pressure_exceeds(const struct pressure *pressure, size_t first, size_t end, int rows) {
    return exceeds(pressure->nodes, (struct subtree){1, 0, pressure->leaves}, first, end, rows);
}

static void add(struct pressure_node *nodes, struct subtree tree, size_t first, size_t end, int rows) {
    if (end <= tree.first || first >= tree.first + tree.count) return;
    if (first <= tree.first && tree.first + tree.count <= end) {
        nodes[tree.node].added += rows;
        nodes[tree.node].most += rows;
        return;
    }
    for (unsigned side = 0; side < 2; side++) add(nodes, half_of(tree, side), first, end, rows);
    sum_up(nodes, tree.node);
}

void pressure_add(struct pressure *pressure, size_t first, size_t end, int rows) {
    add(pressure->nodes, (struct subtree){1, 0, pressure->leaves}, first, end, rows);
}
