/* Linking device code: from fat objects and archives to images that a runtime can load.
 *
 * Bitcode needs the LLVM module. The system linker, ld.lld, ptxas and nvlink are run as their
 * targets need them, and LLVM works in a forked child, so SIGCHLD must not be ignored. */
#ifndef OFFKIT_LINK_H
#define OFFKIT_LINK_H

#include <offkit/pack.h>

typedef struct offkit_strings {
    const char *const *items;
    size_t count;
} offkit_strings;

typedef enum offkit_link_role {
    /** An input of the host's link: an object, archive, shared library or linker script. What is
     *  evidently device code counts as OFFKIT_LINK_DEVICE. */
    OFFKIT_LINK_HOST,
    /** Device code, even if it is for a CPU: bitcode, an object, PTX, containers or an archive. */
    OFFKIT_LINK_DEVICE,
    /** Likewise, but taken only if it defines something that is needed. */
    OFFKIT_LINK_DEVICE_LIBRARY,
} offkit_link_role;

typedef struct offkit_link_input {
    const char *name;   /**< a path; with `bytes`, for messages; with `search`, what follows -l */
    offkit_bytes bytes; /**< borrowed during the call */
    offkit_link_role role;
    bool search, static_only;
    bool whole_archive; /**< every member counts as an object */
    bool lazy;          /**< an object counts as an archive's member, as after --start-lib */
    const char *triple; /**< if set, the input is only for targets with this triple */
    /** For device code outside a container. By default, what the code says of itself. */
    const char *arch;
    offkit_runtime runtime;
} offkit_link_input;

typedef struct offkit_link_inputs {
    const offkit_link_input *items;
    size_t count;
} offkit_link_inputs;

/** The constants through which OpenMP's device runtime is specialised. */
typedef enum offkit_rtl_flag {
    OFFKIT_RTL_DEBUG_KIND,
    OFFKIT_RTL_ASSUME_TEAMS_OVERSUBSCRIPTION,
    OFFKIT_RTL_ASSUME_THREADS_OVERSUBSCRIPTION,
    OFFKIT_RTL_ASSUME_NO_THREAD_STATE,
    OFFKIT_RTL_ASSUME_NO_NESTED_PARALLELISM,
    OFFKIT_RTL_FLAG_COUNT,
} offkit_rtl_flag;

#define OFFKIT_RTL_PREFIX "__omp_rtl_"

typedef struct offkit_rtl_flags {
    bool is_set[OFFKIT_RTL_FLAG_COUNT]; /**< the others stay as the compiler left them */
    uint32_t values[OFFKIT_RTL_FLAG_COUNT];
} offkit_rtl_flags;

typedef enum offkit_link_tool {
    OFFKIT_TOOL_LINKER, /**< the system linker, ld.lld or nvlink */
    OFFKIT_TOOL_PTXAS,
    OFFKIT_TOOL_LLVM, /**< what clang takes after -mllvm */
} offkit_link_tool;

typedef struct offkit_link_argument {
    offkit_link_tool tool;
    const char *triple; /**< NULL for every target */
    const char *text;
} offkit_link_argument;

typedef enum offkit_link_emit {
    OFFKIT_EMIT_OBJECT,  /**< a host object that registers the linked images */
    OFFKIT_EMIT_ARCHIVE, /**< one target's device code from every member, as an archive */
    OFFKIT_EMIT_BITCODE, /**< one target's bitcode from every member, as one module */
} offkit_link_emit;

typedef struct offkit_link_options {
    size_t size;
    offkit_strings library_paths; /**< as -L */
    const char *sysroot;
    offkit_strings undefined; /**< host symbols that count as needed, as -u */
    /** The host linker takes a symbol from the first archive that has it even when that came before
     *  the reference, as lld and mold do. */
    bool looks_back;

    /** If there are any, only these targets are linked: each is an arch or a triple. Otherwise
     *  those that the objects have, or if they have none, those of the members that are taken. */
    offkit_strings targets;
    offkit_strings extra_archs; /**< are linked too, if a member that is taken has them */

    char optimization;  /**< '0' to '3', 's' or 'z'; default '2' */
    const char *passes; /**< an LLVM pipeline in place of the usual one */
    bool debug;         /**< ptxas keeps debug information */
    bool jit;           /**< OpenMP's GPU images stay bitcode, which libomptarget compiles */
    offkit_rtl_flags rtl_flags;
    const offkit_link_argument *arguments;
    size_t argument_count;

    /** Where symbols stay undefined, OpenMP's device runtime, libdevice and ROCm's libraries are
     *  looked for, unless this is set. */
    bool no_default_libraries;
    const char *cuda_path, *rocm_path; /**< default: from the environment, or the usual places */
    offkit_strings program_paths;      /**< searched before PATH */
    const char *cpu_linker;            /**< a program like ld; by default `cc` does the link */

    offkit_link_emit emit;
    const char *host; /**< a triple; default that of the inputs */
    offkit_compression compression;
    /** No compression where there are OpenMP images, since their program would need libzstd. */
    bool openmp_stays_plain;
    /** The object is for `ld -r`, whose result must then go through offkit_link_seal(). */
    bool relocatable;

    const char *save_temps; /**< keeps the intermediate files, with names that begin so */
    bool verbose;           /**< logs each member that is taken and each command that is run */
    /** Gets lines of printable text on the calling thread: warnings, what the programs print, and
     *  the command that failed. */
    void (*log)(void *context, const char *line);
    void *log_context;
    unsigned jobs; /**< targets linked at once; 0 for every core. They never change the result. */
} offkit_link_options;

/** Links each target's device code and writes what `emit` says. The inputs should be all those of
 *  the host's link, in order, because a member's kernels are needed when the host takes that
 *  member. OFFKIT_NO_MATCH if there is no device code to link. */
OFFKIT_API offkit_status offkit_link(offkit_link_inputs inputs, const offkit_link_options *options,
                                     offkit_output *output, offkit_error *err);

/** Likewise, but stops before wrapping. `*linked` holds an image for each target and runtime;
 *  release it with offkit_close(). */
OFFKIT_API offkit_status offkit_link_images(offkit_link_inputs inputs,
                                            const offkit_link_options *options,
                                            offkit_file **linked, offkit_error *err);

/** Finishes the result of `ld -r` on fat objects and a `relocatable` object: drops the device code
 *  that has been linked, and makes the entry tables private, so that no later link sees either. */
OFFKIT_API offkit_status offkit_link_seal(const char *path, offkit_output *output,
                                          offkit_error *err);

/** What follows OFFKIT_RTL_PREFIX in the constant's name; NULL past the last value. */
OFFKIT_API const char *offkit_rtl_flag_name(offkit_rtl_flag flag);
/** Adds settings such as "debug_kind=3,assume_no_thread_state" to `*flags`. */
OFFKIT_API offkit_status offkit_rtl_flags_parse(const char *settings, offkit_rtl_flags *flags,
                                                offkit_error *err);

#endif
