/* What a linker needs to know of bitcode, read without LLVM. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum binding {
    BINDING_DEFINED,
    BINDING_COMMON, /* defined, unless something else gives it a value */
    BINDING_NEEDED,
    BINDING_OPTIONAL, /* a weak reference */
};

struct linkage {
    span name;
    enum binding binding;
};

typedef VEC(struct linkage) linkage_list;

/* Appends the global symbols, from the table that LLVM writes for linkers. OFFKIT_NO_MATCH if there
 * is no such table. */
offkit_status bitcode_linkage(struct arena *arena, span bytes, linkage_list *symbols,
                              offkit_error *err);
/* The major version of the LLVM that wrote that table, or 0. */
unsigned bitcode_release(span bytes);
