// Opens each library in turn, calls its print_sum, and closes it.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        int (*print_sum)(void) = library ? (int (*)(void))dlsym(library, "print_sum") : NULL;
        if (!print_sum) return puts(dlerror()), 2;
        if (print_sum()) return 1;
        dlclose(library);
    }
}
