/* What an image defines: kernels with their resources, and variables. */
#ifndef OFFKIT_SYMBOLS_H
#define OFFKIT_SYMBOLS_H

#include <offkit/base.h>

typedef enum offkit_symbol_kind {
    OFFKIT_SYMBOL_KERNEL,
    OFFKIT_SYMBOL_VARIABLE,
    OFFKIT_SYMBOL_FUNCTION,  /**< device code that the host cannot launch */
    OFFKIT_SYMBOL_UNDEFINED, /**< needed from elsewhere, and not provided by the driver */
} offkit_symbol_kind;

typedef enum offkit_space {
    OFFKIT_SPACE_GLOBAL,
    OFFKIT_SPACE_CONSTANT,
    OFFKIT_SPACE_MANAGED,
    OFFKIT_SPACE_SHARED,
} offkit_space;

/** A figure that the image does not record. */
#define OFFKIT_UNKNOWN (-1)

typedef struct offkit_parameter {
    uint32_t offset, size;
    const char *type; /**< as the image words it, such as ".u64" or "global_buffer"; or NULL */
} offkit_parameter;

typedef struct offkit_symbol {
    const char *name; /**< as the runtime looks it up */
    offkit_symbol_kind kind;
    bool weak, local;      /**< a cubin's variables are local, and can be looked up all the same */
    uint64_t size;         /**< of the code or the variable */
    offkit_bytes contents; /**< the code or initial value, as text in PTX; empty if there is none */

    /* Variables. */
    offkit_space space;
    bool read_only;     /**< in memory that the host cannot write either */
    uint32_t alignment; /**< at least what the variable needs */

    /* Kernels. Each figure may be OFFKIT_UNKNOWN. */
    int64_t registers; /**< per thread; on AMD, vector registers */
    int64_t scalar_registers;
    int64_t shared;                        /**< bytes of static shared memory or LDS */
    int64_t stack;                         /**< bytes of stack or scratch per thread */
    int64_t local_memory, constant_memory; /**< bytes, on NVIDIA */
    int64_t spills;                        /**< registers spilled */
    int64_t max_threads;
    bool parameters_known;
    const offkit_parameter *parameters; /**< those the caller passes, in order */
    size_t parameter_count;
} offkit_symbol;

typedef struct offkit_symbols {
    const offkit_symbol *const *items;
    size_t count;
    bool known; /**< false for a kind of image that offkit cannot see inside */
} offkit_symbols;

/** Lists the symbols of an image, given its bytes. The result borrows from `image`; release it
 *  with offkit_symbols_free(). */
OFFKIT_API offkit_status offkit_symbols_read(offkit_bytes image, offkit_symbols **symbols,
                                             offkit_error *err);
/** Accepts NULL. */
OFFKIT_API void offkit_symbols_free(offkit_symbols *symbols);

/** "global", "constant", "managed" or "shared"; NULL past the last value. */
OFFKIT_API const char *offkit_space_name(offkit_space space);

/** The C++ spelling of a mangled name, to be released with offkit_free(); NULL if the name is not
 *  mangled, is longer than 1024 bytes, or would take over 64 KiB or undue time to spell. */
OFFKIT_API char *offkit_demangle(const char *name);

#endif
