/* Wrapping linked images into a host object that registers them at start-up. */
#ifndef OFFKIT_WRAP_H
#define OFFKIT_WRAP_H

#include <offkit/entries.h>
#include <offkit/pack.h>

/** Where the host addresses that are registered come from. */
typedef enum offkit_entry_source {
    /** OFFKIT_ENTRIES_HOST if the images hold compiler-made OpenMP regions, else _IMAGE. */
    OFFKIT_ENTRIES_DEFAULT,
    /** The object defines `<prefix><name>` for each kernel and variable of the images. */
    OFFKIT_ENTRIES_IMAGE,
    /** The table that the linker gathers from a compiler's host objects. Of that, the entries for
     *  these images' symbols are registered, each once. */
    OFFKIT_ENTRIES_HOST,
    /** `bindings`, or the JSON file `bindings_path`. */
    OFFKIT_ENTRIES_LIST,
} offkit_entry_source;

/** Ties one of the program's own symbols to a device symbol. */
typedef struct offkit_binding {
    const char *name;       /**< of the device symbol */
    const char *symbol;     /**< of the host; if NULL, the object defines `<prefix><name>` */
    offkit_entry_kind kind; /**< if OFFKIT_ENTRY_UNKNOWN, as the images have it */
    offkit_runtime runtime; /**< if none, each runtime whose images have the name */
    uint64_t size;          /**< if not 0, the images must agree */
    uint32_t dimensions;    /**< of a surface or texture */
    bool normalized;        /**< of a texture */
} offkit_binding;

typedef struct offkit_wrap_options {
    size_t size;
    offkit_runtime runtime; /**< for all the images; if none, each goes to its own */
    const char *host;       /**< a triple; default this machine's */
    bool emit_c;            /**< writes C source, for any host, in place of an object */
    unsigned llvm; /**< the release whose entries and numbers are used: 19 to 23; default 22 */

    offkit_entry_source entries;
    const offkit_binding *bindings;
    size_t binding_count;
    const char *bindings_path;
    const char *prefix;    /**< default: the output's stem and "_", or "k_" if it has none */
    const char *kernel;    /**< with OFFKIT_ENTRIES_IMAGE, only these; see offkit_name_matches() */
    uint32_t requirements; /**< OFFKIT_REQUIRES_ bits, for OpenMP */

    /** Bits `1 << runtime`. Such a runtime is looked for at start-up, and may be absent. The object
     *  then defines `int <prefix>offkit_registered(int runtime)`. */
    unsigned optional;
    offkit_compression compression;
    /** Puts the images where they cannot push the program's code and data apart, as is done
     *  anyway for more than 1 GiB. For several objects that together are that large. */
    bool far;
    /** Each runtime's images are one program, linked for different targets, whatever names they
     *  share. With OFFKIT_ENTRIES_HOST, a variable's size may then differ between them. */
    bool one_module;
    offkit_output *header; /**< if set, receives a C and C++ header for what the object defines */
    unsigned jobs;         /**< threads; 0 for every core. They never change the result. */
} offkit_wrap_options;

/** Needs no compiler and starts no process. Refuses images that still need a device link. */
OFFKIT_API offkit_status offkit_wrap(offkit_images images, const offkit_wrap_options *options,
                                     offkit_output *output, offkit_error *err);

#endif
