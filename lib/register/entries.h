/* The entry layouts of LLVM's offloading, and where tables of them are kept.
 *
 *   up to 19  address, name, size, i32 flags, i32 data
 *   from 20   u64 zero, u16 version, u16 runtime, u32 flags, address, name, u64 size, u64 data, aux
 *
 * A size of 0 marks a kernel. What the flags mean depends on the runtime. */
#pragma once

#include "host/file.h"

#include <offkit/entries.h>

#define REGION_PREFIX "__omp_offloading_"
#define LINK_SUFFIX "_decl_tgt_ref_ptr"
/* A table of our own stays out of LLVM's sections, or a compiler's wrapper in the same link would
 * register it again. */
#define OWN_ENTRIES_SECTION ".offkit.entries"

enum { FIRST_LLVM_WITH_NEW_ENTRIES = 20 };

/* Compilers put all entries into one section from LLVM 21, and before that one for each runtime. */
#define SHARED_ENTRIES_SECTION "llvm_offload_entries"
extern const char *const runtime_sections[OFFKIT_RUNTIME_HIP + 1];

/* The flags that stand for a kind. */
uint32_t entry_flags(offkit_entry_kind kind);
offkit_status entry_kind_parse(const char *word, offkit_entry_kind *kind, offkit_error *err);

typedef VEC(const offkit_entry *) entry_list;
/* Appends the entries of one host. */
offkit_status entries_of_member(struct arena *arena, const struct member *member,
                                entry_list *entries, offkit_error *err);
