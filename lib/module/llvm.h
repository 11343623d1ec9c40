/* What the LLVM module offers. LLVM aborts or crashes on some input and keeps global state, so each
 * of these is a task for a child process, and frees nothing. */
#pragma once

#include "module/child.h"

#include <offkit/symbols.h>

/* What flang calls a main program, which it leaves in a CPU's device code. */
#define FORTRAN_MAIN "_QQmain"

/* `list_symbols` replies with these, each followed by its name and then its contents. */
struct llvm_symbol {
    offkit_symbol_kind kind;
    offkit_space space;
    bool weak, read_only;
    uint32_t alignment;
    uint64_t size, name_size, contents_size;
};

struct llvm_input {
    const char *name;
    span bytes;
};

/* A 32-bit constant that replaces any of that name, and stays visible in the image. */
struct llvm_constant {
    const char *name;
    uint32_t value;
};

enum llvm_product {
    LLVM_LIBRARY,   /* bitcode, merged and otherwise unchanged */
    LLVM_OPTIMIZED, /* bitcode, after link-time optimisation */
    LLVM_CODE,      /* an object, or PTX */
};

struct llvm_job {
    VEC(struct llvm_input) inputs;
    VEC(struct llvm_constant) constants;
    const char *const *arguments; /* a command line for LLVM itself */
    size_t argument_count;
    VEC(span) native_names; /* the symbols that objects outside the job define or use */
    const char *triple, *cpu, *features, *passes;
    bool is_gpu;
    char optimization;
    enum llvm_product product;
};

struct llvm_module {
    const char *version;
    unsigned release;
    child_task *list_symbols; /* takes a span of bitcode */
    /* Takes a span of host bitcode, and compiles just its containers and entries to an object. */
    child_task *host_data;
    child_task *link; /* takes a struct llvm_job */
};

offkit_status llvm_load(const struct llvm_module **llvm, offkit_error *err);
