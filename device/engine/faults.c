// Tells the user why a kernel failed, and where.
#include "device/engine/state.h"
#include "device/observers/check/checks.h"
#include "device/observers/check/places.h"
#include "device/observers/events.h"
#include "ir/exec/sync/mbarrier.h"
#include "ir/formats/warp_group.h"

enum { MOST_PLACES = 8 };

// A message of several lines, said in one piece.
struct message {
    FILE *out;
    char *text;
    size_t length;
};

static FILE *open_message(struct message *message, const struct run *run) {
    message->out = open_memstream(&message->text, &message->length);
    if (!message->out) message->out = stderr;
    fprintf(message->out, "kernel %s: ", run->launch->name);
    return message->out;
}

static void say_message(struct message *message, void (*say)(const char *format, ...)) {
    if (message->out == stderr) return;
    fclose(message->out);
    say("%s", message->text);
    free(message->text);
}

static void print_position(FILE *out, const struct exec_op *op) {
    for (const struct ir_source *source = op->inst->source; source; source = source->inlined_at)
        fprintf(out, "%s:%u, %s", source->file, source->line, source->inlined_at ? "inlined at " : "");
    fprintf(out, "PTX line %u: ", op->inst->ptx_line);
    ir_print_inst(out, op->function, op->inst);
}

struct warp_name {
    const uint32_t *block;
    unsigned number;
    const struct exec_warp *waiter; // itself, if it waits at an mbarrier
};

// Warps that stand at one instruction for one reason.
struct place {
    const struct exec_op *op;
    const char *doing;
    struct warp_name first;
    uint64_t warps;
};
typedef ARRAY(struct place) place_list;

static const char running[] = "running", at_barrier[] = "waiting at a barrier";

static void note_place(place_list *places, struct warp_name warp, const struct exec_op *op, const char *doing) {
    if (doing == at_barrier && op->inst->opcode == IR_WGMMA) doing = "waiting for the rest of their warp group";
    bool follows_setmaxnreg = op->inst > op->function->code.items && op->inst[-1].opcode == IR_SETMAXNREG;
    if (doing == running && op->inst->may_wait && follows_setmaxnreg) op--;
    if (doing == running && op->inst->opcode == IR_SETMAXNREG && op->inst->result_count)
        doing = "waiting for registers, of which the block's other warps have given up too few";
    array_each (place, places)
        if (place->op == op && place->doing == doing) {
            place->warps++;
            return;
        }
    array_push(places, {op, doing, warp, 1});
}

// Returns whether it is waiting at one.
static bool note_mbarrier(place_list *places, const struct exec_warp *warp) {
    if (warp->state == WARP_AT_BARRIER || !exec_awaits_mbarrier(warp)) return false;
    note_place(places, (struct warp_name){warp->block->id, warp->number, warp}, warp->wait.op,
               "waiting at an mbarrier");
    return true;
}

static void note_warp(place_list *places, const struct exec_warp *warp) {
    struct warp_name name = {warp->block->id, warp->number, NULL};
    if (warp->state == WARP_DONE || note_mbarrier(places, warp)) return;
    if (warp->state == WARP_AT_BARRIER) {
        note_place(places, name, &warp->ops[warp->barrier_pc], at_barrier);
        return;
    }
    const char *doing = warp->state == WARP_AWAITS_GRIDS ? "waiting for an earlier grid" : running;
    if (warp->now.lanes) note_place(places, name, &warp->ops[warp->now.pc], doing);
    array_each (split, &warp->others)
        note_place(places, name, &warp->ops[split->pc],
                   split->is_waiting ? "with lanes waiting for other lanes" : "with other lanes ready to run");
    array_each (join, &warp->joins)
        if (join->resume.lanes)
            note_place(places, name, &warp->ops[join->resume.pc], "with lanes waiting to reconverge");
}

// Its place on the simulated clock, where it has executed further than that.
static void note_timed_warp(place_list *places, const struct timed_warp *warp) {
    bool is_behind = warp->steps_left || warp->ahead.next < warp->ahead.count;
    const struct exec_op *next = &warp->block->launch->exec.kernel->ops.items[next_pc_of(warp)];
    if (warp->state == TIMED_ENDING) return;
    if (warp->block->executing && warp->executing->state != WARP_DONE && note_mbarrier(places, warp->executing)) return;
    if (is_behind)
        note_place(places, (struct warp_name){warp->block->id, warp->number, NULL}, next,
                   warp->state == TIMED_AT_BARRIER ? at_barrier : running);
    else if (warp->block->executing)
        note_warp(places, warp->executing);
}

static void note_timed_warps(place_list *places, const struct chip *chip, const struct chip_launch *launch) {
    for (uint32_t i = 0; i < chip->sms_built; i++)
        each_bit (slot, chip->sms[i] ? chip->sms[i]->used_warps : 0)
            if (chip->sms[i]->warps[slot].block->launch == launch) note_timed_warp(places, &chip->sms[i]->warps[slot]);
}

static void note_executing_warps(place_list *places, const struct engine *engine, const struct run *run,
                                 const uint32_t *block) {
    each_core (core, engine->chip)
        each_bit (slot, core->used_warps) {
            const struct exec_warp *warp = &core->warps[slot];
            if (run_of(warp->block->launch) == run &&
                (!block || !memcmp(block, warp->block->id, sizeof warp->block->id)))
                note_warp(places, warp);
        }
}

static int by_warps(const void *a, const void *b) {
    const struct place *x = a, *y = b;
    return x->warps != y->warps ? (x->warps > y->warps ? -1 : 1) : (x->op > y->op) - (x->op < y->op);
}

static void print_mbarrier(FILE *out, const struct exec_warp *waiter) {
    uint32_t address = waiter->wait.mbarrier;
    struct mbarrier_change counts = exec_mbarrier_counts(waiter->block->shared + address);
    struct owner owner = find_owner(waiter->block->launch, IR_SHARED, address, 0);
    fprintf(out, "\n    the mbarrier at shared address 0x%x", address);
    if (*owner.name) fprintf(out, " (offset %ld of %s)", offset_in(&owner, address), owner.name);
    fprintf(out, " still expects %d of its %d arrival%s", counts.pending, counts.expected,
            counts.expected == 1 ? "" : "s");
    if (counts.transactions >= 0)
        fprintf(out, " and %d bytes", counts.transactions);
    else
        fprintf(out, ", and has had %d bytes more than it was told to expect", -counts.transactions);
}

// Of one block or, without one, of the whole run.
static void print_warps(FILE *out, const struct engine *engine, const struct run *run, const uint32_t *block) {
    place_list places = {0};
    if (run->launch->timed && !block)
        note_timed_warps(&places, engine->chip, &run->grid);
    else
        note_executing_warps(&places, engine, run, block);
    if (places.count) qsort(places.items, places.count, sizeof *places.items, by_warps);
    for (size_t i = 0; i < MIN(places.count, MOST_PLACES); i++) {
        const struct place *place = &places.items[i];
        const uint32_t *id = place->first.block;
        fprintf(out, "\n  %lu warp%s %s, such as warp %u of block (%u,%u,%u), at ", place->warps,
                place->warps == 1 ? "" : "s", place->doing, place->first.number, id[0], id[1], id[2]);
        print_position(out, place->op);
        if (place->first.waiter) print_mbarrier(out, place->first.waiter);
    }
    if (places.count > MOST_PLACES) fprintf(out, "\n  and warps at %zu other places", places.count - MOST_PLACES);
    if (!block) fprintf(out, "\n  %lu of %lu blocks had finished", run->grid.blocks_done, run->launch->blocks);
    array_free(&places);
}

static void print_access(FILE *out, const struct exec_fault *fault) {
    static const char *const accesses[] = {"read", "write", "atomic update"};
    static const char *const spaces[] = {"generic", "global", "constant", "shared", "local", "parameter", "shared"};
    fprintf(out, "%s of %u byte%s at %s address 0x%lx", accesses[fault->access], fault->bytes,
            fault->bytes == 1 ? "" : "s", spaces[fault->space], fault->address);
}

static void print_bad_address(FILE *out, const struct exec_fault *fault) {
    fputs("invalid ", out);
    print_access(out, fault);
    if (fault->space == IR_SHARED)
        fprintf(out, ": the block has %u bytes of shared memory. Check the index, and the launch's dynamic size",
                fault->launch->shared_bytes);
    else if (fault->space == IR_LOCAL || fault->space == IR_PARAM)
        fputs(": it is past the thread's own variables, or they do not allow such an access. Check the index", out);
    else
        fputs(": no allocation is there. Check the index, and that the pointer is to live device memory", out);
}

static void print_bad_descriptor(FILE *out, const struct exec_fault *fault) {
    struct ir_matrix_layout layout = ir_layout_described(fault->address);
    fprintf(out,
            "wgmma's descriptor of %c, 0x%lx, reaches past the block's %u bytes of shared memory. It gives the start "
            "0x%x, a leading offset of %u bytes and a stride of %u; check that each was divided by 16",
            fault->kind == FAULT_A_DESCRIPTOR ? 'A' : 'B', fault->address, fault->launch->shared_bytes, layout.start,
            layout.leading, layout.stride);
}

static enum tw_status print_cause(FILE *out, const struct exec_fault *fault) {
    switch (fault->kind) {
    case FAULT_STRAY:
        print_access(out, fault);
        fputs(" is outside any allocation. Hardware lets it pass, as it stays in a mapped page; check the index", out);
        return TW_OK;
    case FAULT_ADDRESS: print_bad_address(out, fault); return TW_ILLEGAL_ADDRESS;
    case FAULT_MISALIGNED:
        fputs("misaligned ", out);
        print_access(out, fault);
        fprintf(out, ": the address must be a multiple of %u. Check the pointer's casts", fault->bytes);
        return TW_MISALIGNED_ADDRESS;
    case FAULT_BAD_TARGET:
        fputs("a call or jump through a pointer that leads to no code", out);
        return TW_ILLEGAL_INSTRUCTION;
    case FAULT_BAD_BARRIER:
        fputs("a barrier's number must be below 16, and its thread count a multiple of 32", out);
        return TW_ILLEGAL_INSTRUCTION;
    case FAULT_BAD_MBARRIER:
        fputs("an mbarrier's count is out of range. Check that it was initialised, and for how many arrivals", out);
        return TW_TRAP;
    case FAULT_BAD_COPY: fputs(fault->cause, out); return TW_ILLEGAL_INSTRUCTION;
    case FAULT_MISPLACED_COPY: fputs(fault->cause, out); return TW_ILLEGAL_ADDRESS;
    case FAULT_NOT_SHARED:
        fprintf(out, "the generic address 0x%lx is not in shared memory, as this instruction needs", fault->address);
        return TW_ILLEGAL_ADDRESS;
    case FAULT_DIVERGED_MATRIX:
        fputs("the warp's threads are at different matrix instructions. All must take the same branch to one", out);
        return TW_ILLEGAL_INSTRUCTION;
    case FAULT_DIVERGED_GROUP:
        fputs("the four warps of a group are at different forms of wgmma. All must take the same branch to one", out);
        return TW_ILLEGAL_INSTRUCTION;
    case FAULT_A_DESCRIPTOR:
    case FAULT_B_DESCRIPTOR: print_bad_descriptor(out, fault); return TW_ILLEGAL_ADDRESS;
    case FAULT_REGISTER_COUNT:
        fprintf(out,
                "this setmaxnreg would %s the warp's registers, of which the kernel starts with %u. Check its count",
                fault->op->inst->result_count ? "lower, and not raise," : "raise, and not lower,",
                fault->launch->kernel->entry_registers);
        return TW_ILLEGAL_INSTRUCTION;
    case FAULT_NO_CLUSTER:
        fputs("it addresses a block of its cluster, but the launch has no clusters. Give it a cluster's size", out);
        return TW_ILLEGAL_INSTRUCTION;
    case FAULT_NO_SUCH_PEER:
        fprintf(out, "it addresses the block of rank %u, in a cluster of %u. Check the rank that it maps to",
                fault->rank, fault->launch->cluster_blocks);
        return TW_TRAP;
    case FAULT_PAST_PEER:
        fprintf(out, "it accesses address 0x%lx of the block of rank %u, which has %u bytes of shared memory",
                fault->address, fault->rank, fault->launch->shared_bytes);
        return TW_TRAP;
    case FAULT_LOST_WRITE:
    case FAULT_PEER_ENDED:
        fprintf(out,
                "it accesses the shared memory of the block of rank %u in its cluster, which has ended. Let the "
                "blocks meet, as with cluster.sync(), before any exits",
                fault->rank);
        if (fault->kind == FAULT_PEER_ENDED) return TW_TRAP;
        fputs(". Hardware lets this pass, as the thread's own block ends before the error comes back", out);
        return TW_OK;
    case FAULT_NOT_OWN_SHARED:
        fputs("the address is in another block of the cluster, and this instruction reaches only its own block's "
              "shared memory",
              out);
        return TW_ILLEGAL_INSTRUCTION;
    case FAULT_BAD_TEXTURE:
        fprintf(out,
                "0x%lx is not a texture or surface object. Check that it was created, and not yet destroyed, or that "
                "the texture reference was bound",
                fault->address);
        return TW_ILLEGAL_ADDRESS;
    case FAULT_ANISOTROPY:
        fputs("twinwarp does not implement anisotropic filtering; set the texture's maxAnisotropy to 1", out);
        return TW_ILLEGAL_INSTRUCTION;
    case FAULT_OUTSIDE_SURFACE:
        fputs("the coordinates are outside the surface. Note that x counts bytes, or choose another boundary mode",
              out);
        return TW_ILLEGAL_ADDRESS;
    case FAULT_BAD_FREE:
        fprintf(out, "free of 0x%lx, which is not a live block of the device heap", fault->address);
        return TW_TRAP;
    case FAULT_BAD_CALL: fputs(fault->cause, out); return TW_ILLEGAL_ADDRESS;
    case FAULT_STACK_OVERFLOW:
        fprintf(out, "the call stack is over %u bytes. End the recursion sooner, or raise cudaLimitStackSize",
                fault->launch->stack_limit);
        return TW_STACK_OVERFLOW;
    case FAULT_ASSERTION: fputs("an assertion failed", out); return TW_ASSERTION;
    case FAULT_DEADLOCK:
        fputs(
            "deadlock: threads wait for others that can never arrive. All that a barrier or a mask names must reach it",
            out);
        return TW_DEADLOCK;
    default: fputs("it executed a trap", out); return TW_TRAP;
    }
}

static void report(struct engine *engine, const struct exec_fault *fault) {
    struct run *run = run_of(fault->launch);
    bool *has_strayed = &run->launch->request.kernel->has_strayed;
    bool is_warning = fault->kind == FAULT_STRAY || fault->kind == FAULT_LOST_WRITE;
    if (run->grid.is_stopped || (is_warning && *has_strayed)) return;
    if (fault->kind == FAULT_STRAY && check_is_on(CHECK_MEMORY)) return;
    *has_strayed |= is_warning;
    struct message message;
    FILE *out = open_message(&message, run);
    enum tw_status status = print_cause(out, fault);
    fprintf(out, "\n  in thread (%u,%u,%u) of block (%u,%u,%u), at ", fault->thread[0], fault->thread[1],
            fault->thread[2], fault->block[0], fault->block[1], fault->block[2]);
    print_position(out, fault->op);
    if (status == TW_DEADLOCK) print_warps(out, engine, run, fault->block);
    say_message(&message, status == TW_OK ? say_warning : say_error);
    observe_fault(fault);
    if (status != TW_OK) engine_fail(engine, run, status);
}

void report_faults(struct engine *engine, struct exec_core *core) {
    if (UNLIKELY(core->stray.kind)) report(engine, &core->stray);
    core->stray.kind = FAULT_NONE;
    array_each (fault, &core->faults) report(engine, fault);
    core->faults.count = 0;
}

void report_timeout(struct engine *engine, struct run *run) {
    struct message message;
    FILE *out = open_message(&message, run);
    fprintf(out, "still running after %lu cycles. If it is meant to, raise --max-cycles", engine->options.max_cycles);
    print_warps(out, engine, run, NULL);
    say_message(&message, say_error);
    engine_fail(engine, run, TW_TIMEOUT);
}

void engine_explain_spin(struct engine *engine) {
    array_each (run, &engine->runs) {
        struct message message;
        FILE *out = open_message(&message, *run);
        fputs("its threads loop or wait, and only work that the program has yet to queue can release them. It goes on "
              "waiting, as hardware would. If no such work will come, this is a deadlock",
              out);
        print_warps(out, engine, *run, NULL);
        say_message(&message, say_warning);
    }
}

void report_endless_spin(struct engine *engine, struct run *run) {
    struct message message;
    FILE *out = open_message(&message, run);
    fputs("deadlock: its threads loop or wait, and nothing that they read can change any more. Look for a lock that is "
          "never released, or a wait for a block that is not resident",
          out);
    if (run->grid.exec.in_lockstep)
        fputs(". Before Volta a warp runs in lockstep, so a thread that spins holds up the rest of its warp: release a "
              "lock within the loop that takes it, or choose a newer GPU",
              out);
    print_warps(out, engine, run, NULL);
    say_message(&message, say_error);
    engine_fail(engine, run, TW_DEADLOCK);
}
