/* NVIDIA's fat binary, the container of `.nv_fatbin`.
 *
 * A 16-byte header gives the size of the entries that follow it; there is no count or index. Each
 * entry is a 64-byte header, optional strings, and a payload, all padded to 8. A payload is
 * compressed by itself, as a zstd frame or an LZ4 block. The driver chooses by the header alone.
 * NVIDIA publishes none of this; see docs/formats/fatbin.md. */
#pragma once

#define MAGIC "\x50\xed\x55\xba"

enum { HEADER_VERSION = 4, HEADER_OWN_SIZE = 6, HEADER_ENTRIES_SIZE = 8, HEADER_SIZE = 16 };

enum {
    ENTRY_KIND = 0,
    ENTRY_VERSION = 2,
    ENTRY_HEADER_SIZE = 4,
    ENTRY_PADDED_SIZE = 8,
    ENTRY_COMPRESSED_SIZE = 16,
    ENTRY_OPTIONS = 20, /* the offset of {u32 offset, u32 length}, or 0 */
    ENTRY_MINOR = 24,
    ENTRY_MAJOR = 26,
    ENTRY_SM = 28,
    ENTRY_IDENTIFIER = 32, /* {u32 offset, u32 length} */
    ENTRY_FLAGS = 40,
    ENTRY_UNPACKED_SIZE = 56,
    ENTRY_SIZE = 64,
};

enum { KIND_PTX = 1, KIND_CUBIN = 2, KIND_LTOIR = 8 };

enum {
    FLAG_64_BIT = 0x1,
    FLAG_DEBUG = 0x2,
    FLAG_LINUX = 0x10,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAG_OBFUSCATED = 0x10000,
    FLAG_ARCH_SPECIFIC = 0x100000,
    FLAG_FAMILY_SPECIFIC = 0x200000,
    FLAG_HAS_COMPATIBILITY = 0x1000000, /* the options hold the cubin's .nv.compat */
};

enum { ALIGNMENT = 8, CURRENT_ENTRY_VERSION = 0x101 };
