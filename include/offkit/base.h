/* What every part of the API shares: statuses, errors, bytes and outputs.
 *
 * The library never prints or exits and keeps no mutable global state. A function that can fail
 * returns an offkit_status and describes the failure in its last argument, which may be NULL.
 * An options struct begins with its own size, so that it can grow: set `.size = sizeof options`
 * and leave the rest zero for the defaults. A NULL options pointer means all defaults.
 * Every declaration is present since 0.1 unless it says otherwise. */
#ifndef OFFKIT_BASE_H
#define OFFKIT_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define OFFKIT_API extern "C" __attribute__((visibility("default")))
#else
#define OFFKIT_API extern __attribute__((visibility("default")))
#endif

/** The numbers are stable. */
typedef enum offkit_status {
    OFFKIT_OK = 0,
    OFFKIT_NO_MATCH = 1,    /**< a valid "no": the input is sound, but nothing in it qualifies */
    OFFKIT_MALFORMED = 2,   /**< the input is truncated or corrupt */
    OFFKIT_INVALID = 3,     /**< the request cannot work; the message gives the remedy */
    OFFKIT_UNSUPPORTED = 4, /**< a format, version or host that offkit does not handle */
    OFFKIT_LIMIT = 5,       /**< past a limit of offkit or of the format being written */
    OFFKIT_SYSTEM = 6,      /**< the operating system refused */
    OFFKIT_NO_MEMORY = 7,
    OFFKIT_ABSENT = 8, /**< something needed is elsewhere: a runtime, a module, device code */
} offkit_status;

typedef struct offkit_error {
    offkit_status status;
    /** One line of printable UTF-8 that names the file, member, offset and cause. */
    char message[1024];
} offkit_error;

/** A view of bytes that something else owns. */
typedef struct offkit_bytes {
    const uint8_t *data;
    size_t size;
} offkit_bytes;

/** Where a result goes. A file appears only when it is complete; on failure nothing changes. */
typedef struct offkit_output {
    const char *path; /**< a file, "-" for standard output, or NULL for memory */
    uint8_t *data;    /**< set on success when path is NULL; release it with offkit_free() */
    size_t size;      /**< set on success */
} offkit_output;

typedef enum offkit_codec {
    OFFKIT_CODEC_NONE,
    OFFKIT_CODEC_ZSTD,
    OFFKIT_CODEC_LZ4,
    OFFKIT_CODEC_ZLIB,
} offkit_codec;

/** The runtime that registers and launches an image. */
typedef enum offkit_runtime {
    OFFKIT_RUNTIME_NONE,
    OFFKIT_RUNTIME_OPENMP,
    OFFKIT_RUNTIME_CUDA,
    OFFKIT_RUNTIME_HIP,
    OFFKIT_RUNTIME_SYCL,
} offkit_runtime;

/** What an image is. */
typedef enum offkit_kind {
    OFFKIT_KIND_UNKNOWN,
    OFFKIT_KIND_CUBIN,
    OFFKIT_KIND_PTX,
    OFFKIT_KIND_LTOIR,
    OFFKIT_KIND_AMDGPU,
    OFFKIT_KIND_ELF, /**< code for a CPU */
    OFFKIT_KIND_BITCODE,
    OFFKIT_KIND_SPIRV,
    OFFKIT_KIND_FATBIN, /**< a container stored as another container's payload */
    OFFKIT_KIND_BUNDLE, /**< likewise */
} offkit_kind;

/** The family of a container. */
typedef enum offkit_format {
    OFFKIT_FORMAT_NONE, /**< a bare image */
    OFFKIT_FORMAT_OFFLOAD,
    OFFKIT_FORMAT_BUNDLE,
    OFFKIT_FORMAT_FATBIN,
} offkit_format;

/** The lower-case words of the command line and JSON. Each returns NULL past the last value. */
OFFKIT_API const char *offkit_codec_name(offkit_codec codec);
OFFKIT_API const char *offkit_runtime_name(offkit_runtime runtime);
OFFKIT_API const char *offkit_kind_name(offkit_kind kind);
OFFKIT_API const char *offkit_format_name(offkit_format format);

/** The reverse, in any letter case. The error lists the words that are known. */
OFFKIT_API offkit_status offkit_codec_parse(const char *word, offkit_codec *codec,
                                            offkit_error *err);
OFFKIT_API offkit_status offkit_runtime_parse(const char *word, offkit_runtime *runtime,
                                              offkit_error *err);
OFFKIT_API offkit_status offkit_kind_parse(const char *word, offkit_kind *kind, offkit_error *err);
OFFKIT_API offkit_status offkit_format_parse(const char *word, offkit_format *format,
                                             offkit_error *err);

/** "MAJOR.MINOR.PATCH" of the library in use. */
OFFKIT_API const char *offkit_version(void);

/** Releases memory that the library handed over. Accepts NULL. */
OFFKIT_API void offkit_free(const void *memory);

#endif
