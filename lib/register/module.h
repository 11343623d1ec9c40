/* A module that is registered in this process. */
#pragma once

#include "register/stub.h"
#include "register/tables.h"

#include <offkit/module.h>
#include <pthread.h>

struct offkit_module {
    struct arena arena;
    offkit_runtime runtime;
    unsigned llvm;
    bool has_regions; /* kernels that a compiler made for OpenMP */
    void *library;
    uint8_t *memory; /* the tables and images */
    size_t memory_size;
    struct stub_root *root;
    VEC(struct module_symbol) symbols;
    struct map symbol_index;
    struct map misfits; /* the names of kernels that libomptarget would give wrong arguments */
};

/* libomptarget's tables change under a launch when another module comes or goes. Launches hold
 * this for reading. */
extern pthread_rwlock_t registration_lock;

/* One of the runtime's functions. */
offkit_status module_function(const offkit_module *module, const char *name,
                              stub_function *function, offkit_error *err);
