#include "base/host/stack.h"

#include "base/alloc.h"
#include "base/host/float_mode.h"
#include "base/sanitizers.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

// It lies at the top of the stack that it describes, to take none of the caller's.
struct visit {
    ucontext_t caller, callee;
    void (*function)(void *context);
    void *context;
};

static _Thread_local struct visit *current;

static void enter(void) { current->function(current->context); }

static void visit_large_stack(void (*function)(void *context), void *context) {
    static char *_Atomic spare;
    char *stack = atomic_exchange(&spare, NULL);
    if (!stack) mprotect(stack = must_map(LARGE_STACK_BYTES), getpagesize(), PROT_NONE);
    struct visit *visit = current = (struct visit *)(stack + LARGE_STACK_BYTES) - 1;
    visit->function = function;
    visit->context = context;
    getcontext(&visit->callee);
    visit->callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = (char *)visit - stack};
    visit->callee.uc_link = &visit->caller;
    makecontext(&visit->callee, enter, 0);
    swapcontext(&visit->caller, &visit->callee);
    char *surplus = atomic_exchange(&spare, (char *)(current + 1) - LARGE_STACK_BYTES);
    current = NULL;
    if (surplus) munmap(surplus, LARGE_STACK_BYTES);
}

void on_large_stack(void (*function)(void *context), void *context) {
    fenv_t host = enter_default_float_mode();
    bool must_stay = HAS_ASAN + HAS_TSAN; // the sanitizers cannot follow a change of stack
    if (current || must_stay)
        function(context);
    else
        visit_large_stack(function, context);
    fesetenv(&host);
}
