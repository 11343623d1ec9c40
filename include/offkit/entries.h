/* Entries. Each ties a host address to the name of a device symbol, for a runtime. */
#ifndef OFFKIT_ENTRIES_H
#define OFFKIT_ENTRIES_H

#include <offkit/file.h>

typedef enum offkit_entry_kind {
    OFFKIT_ENTRY_UNKNOWN,
    OFFKIT_ENTRY_KERNEL,
    OFFKIT_ENTRY_VARIABLE,
    OFFKIT_ENTRY_CONSTANT, /**< CUDA and HIP */
    OFFKIT_ENTRY_MANAGED,  /**< CUDA and HIP; the host symbol is a pointer that the runtime sets */
    OFFKIT_ENTRY_SURFACE,  /**< HIP */
    OFFKIT_ENTRY_TEXTURE,  /**< HIP */
    OFFKIT_ENTRY_LINK,     /**< OpenMP: the pointer through which a `link` variable is reached */
    OFFKIT_ENTRY_INDIRECT, /**< OpenMP: a host function, and the device's pointer to its own version
                            */
    OFFKIT_ENTRY_REQUIRES, /**< OpenMP: no symbol; `data` holds the OFFKIT_REQUIRES_ bits */
    OFFKIT_ENTRY_CONSTRUCTOR, /**< OpenMP, up to LLVM 17 */
    OFFKIT_ENTRY_DESTRUCTOR,  /**< likewise */
} offkit_entry_kind;

/** The clauses of OpenMP's `requires`, with libomptarget's numbers. */
enum {
    OFFKIT_REQUIRES_NONE = 0x1, /**< states that there are none, which stating nothing does not */
    OFFKIT_REQUIRES_REVERSE_OFFLOAD = 0x2,
    OFFKIT_REQUIRES_UNIFIED_ADDRESS = 0x4,
    OFFKIT_REQUIRES_UNIFIED_SHARED_MEMORY = 0x8,
    OFFKIT_REQUIRES_DYNAMIC_ALLOCATORS = 0x10,
};

/** The parts of `__omp_offloading_<device>_<file>_<parent>_l<line>[_<count>]`. */
typedef struct offkit_region {
    uint64_t device_id, file_id;
    const char *parent; /**< mangled; NULL if the name is not of this form */
    uint32_t line, count;
} offkit_region;

typedef struct offkit_entry {
    const char *name; /**< of the device symbol */
    offkit_entry_kind kind;
    offkit_runtime runtime;
    uint64_t size, data;
    uint32_t flags;     /**< as stored */
    unsigned version;   /**< of the layout: 0 up to LLVM 19, then as stored */
    const char *symbol; /**< the host's, if the file names it */
    bool has_address;   /**< only in a linked file */
    uint64_t address;
    const char *member, *section;
    offkit_region region;
} offkit_entry;

typedef struct offkit_entries {
    const offkit_entry *const *items;
    size_t count;
} offkit_entries;

/** Decodes the entry tables that clang, flang and `offkit wrap` write. The result borrows from the
 *  file; release it with offkit_entries_free(). */
OFFKIT_API offkit_status offkit_entries_read(const offkit_file *file, offkit_entries **entries,
                                             offkit_error *err);
/** Accepts NULL. */
OFFKIT_API void offkit_entries_free(offkit_entries *entries);

/** NULL past the last value. */
OFFKIT_API const char *offkit_entry_kind_name(offkit_entry_kind kind);
/** The clause for one OFFKIT_REQUIRES_ bit, or NULL. */
OFFKIT_API const char *offkit_requires_name(uint32_t bit);
/** Takes clauses separated by commas. */
OFFKIT_API offkit_status offkit_requires_parse(const char *clauses, uint32_t *bits,
                                               offkit_error *err);

#endif
