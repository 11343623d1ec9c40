/* Telling what an image is from its bytes, and listing its symbols. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <offkit/symbols.h>

/* What an image says of itself. */
struct identity {
    offkit_kind kind;
    char triple[128]; /* "" if it does not say */
    char arch[64];    /* with features, as in "sm_90a" or "gfx90a:xnack+"; "" if it does not say */
    offkit_runtime runtime; /* the one that its target and contents suggest */
    bool linked;            /* a runtime can load it as it is */
    /* PTX and SPIR-V: their version. Cubin: 1 and the ELF ABI version. AMDGPU: the code object
     * version and 0. */
    uint16_t major, minor;
    span compatibility;              /* a cubin's .nv.compat section */
    bool lacks_xnack, lacks_sramecc; /* a code object says that its processor has no such mode */
};

/* The version by which a runtime may refuse a cubin or a code object. */
static inline unsigned abi_version(const struct identity *identity)
{
    return identity->kind == OFFKIT_KIND_CUBIN ? identity->minor : identity->major;
}

/* Looks at the first few hundred bytes only (more for PTX with a long opening comment). */
offkit_kind image_kind(span bytes);
/* Bytes of no known kind are OFFKIT_KIND_UNKNOWN, and no error. Reads no machine code. */
offkit_status image_identify(span bytes, struct identity *identity, offkit_error *err);
/* Like arch_contradicts(), but also knows that a version 3 code object cannot say "any". */
bool image_contradicts_arch(const struct identity *identity, const char *stated);
/* Why no GPU loads a code object, going by its ELF header alone. NULL for any other image. */
const char *amdgpu_load_fault(span bytes);
/* The result lives in `arena` and borrows from `bytes`. Time follows the size of the symbol
 * tables, not of the code, except for text. */
offkit_status image_symbols(struct arena *arena, span bytes, offkit_symbols *symbols,
                            offkit_error *err);

/* Whether a CPU ELF file was evidently built as a device image: it holds OpenMP regions or kernels
 * defined with OFFKIT_KERNEL. Any other is taken for a host file. */
bool image_is_cpu_device_code(span bytes);
