/* What a linker needs to know of an object: the names that it defines and needs. */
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

static inline bool is_definition(const struct linkage *symbol)
{
    return symbol->binding == BINDING_DEFINED || symbol->binding == BINDING_COMMON;
}

/* Appends the global symbols of an ELF file, bitcode or PTX. Of a shared library, only
 * those that it needs. */
offkit_status read_linkage(struct arena *arena, span bytes, linkage_list *symbols,
                           offkit_error *err);

/* Likewise, without LLVM, from the table that bitcode has for linkers. OFFKIT_NO_MATCH if there
 * is no such table. */
offkit_status bitcode_linkage(struct arena *arena, span bytes, linkage_list *symbols,
                              offkit_error *err);
/* The major version of the LLVM that wrote that table, or 0. */
unsigned bitcode_release(span bytes);
/* Whether the module may name such a section: without the memory to tell, it may. */
bool bitcode_has_section(span bytes, bool (*matches)(const char *name));
