/* A module that is registered in this process. */
#pragma once

#include "register/stub.h"
#include "register/tables.h"

#include <offkit/module.h>

struct offkit_module {
    struct arena arena;
    offkit_runtime runtime;
    unsigned llvm;
    void *library;
    uint8_t *memory; /* the tables and images */
    size_t memory_size;
    struct stub_root *root;
    VEC(struct module_symbol) symbols;
    struct map symbol_index;
};

/* One of the runtime's functions. */
offkit_status module_function(const offkit_module *module, const char *name,
                              stub_function *function, offkit_error *err);
