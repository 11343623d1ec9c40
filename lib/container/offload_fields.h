/* LLVM's offload binary, the container of `.llvm.offloading`.
 *
 *   header  magic, version, total size, offset of the entries, their size (v1) or count (v2)
 *   entry   image kind, offload kind, flags, offset and count of its pairs, offset and size of
 *           its image
 *   pair    offset of a key, offset of a value; v2 adds the value's length
 *   then the strings, zeros up to a multiple of 8, the images, and zeros again.
 *
 * Offsets count from the header, so a linker can concatenate containers. The target is not a
 * field but the pairs "triple" and "arch". See docs/formats/offload.md. */
#pragma once

#include <stdint.h>

#define MAGIC "\x10\xff\x10\xad"
/* Our own pair. LLVM has no compression, so wrap's stub inflates such an image at start-up. */
#define COMPRESSION_KEY "offkit.compression"

enum {
    HEADER_VERSION = 4,
    HEADER_TOTAL = 8,
    HEADER_ENTRIES = 16,
    HEADER_COUNT = 24,
    HEADER_SIZE = 32
};
enum {
    ENTRY_KIND = 0,
    ENTRY_RUNTIME = 2,
    ENTRY_FLAGS = 4,
    ENTRY_PAIRS = 8,
    ENTRY_PAIR_COUNT = 16,
    ENTRY_IMAGE = 24,
    ENTRY_IMAGE_SIZE = 32,
    ENTRY_SIZE = 40,
};
enum { PAIR_KEY = 0, PAIR_VALUE = 8, PAIR_VALUE_SIZE = 16 };
enum { KIND_NONE, KIND_OBJECT, KIND_BITCODE, KIND_CUBIN, KIND_FATBIN, KIND_PTX, KIND_SPIRV };
enum {
    RUNTIME_OPENMP = 1,
    RUNTIME_CUDA = 2,
    RUNTIME_HIP_TO_20 = 3,
    RUNTIME_HIP = 4,
    RUNTIME_SYCL = 8
};
enum { ALIGNMENT = 8 };

static inline uint64_t pair_size(unsigned version)
{
    return version == 1 ? 16 : 24;
}
