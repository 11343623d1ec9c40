/* How AArch64 code forms an address. `adr` holds the distance to it. For far data, `adrp` puts its
 * page in a register, and a later instruction adds the offset within that page. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define AARCH64_PAGE 4096ULL

static inline bool is_adr(uint32_t word)
{
    return (word & 0x9f000000) == 0x10000000;
}

static inline bool is_adrp(uint32_t word)
{
    return (word & 0x9f000000) == 0x90000000;
}

/* `add xD, xN, #OFFSET` */
static inline bool is_add_offset(uint32_t word)
{
    return (word & 0xffc00000) == 0x91000000;
}

/* These two serve for loads and stores too, whose offset counts in their own size. */
static inline unsigned base_register(uint32_t word)
{
    return word >> 5 & 31;
}

static inline uint64_t offset_field(uint32_t word)
{
    return word >> 10 & 0xfff;
}

static inline uint64_t sign_extend(uint64_t value, unsigned bits)
{
    uint64_t sign = 1ULL << (bits - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

/* The address or the page that an `adr` or `adrp` at `place` gives. */
static inline uint64_t adr_target(uint32_t word, uint64_t place)
{
    uint64_t distance = sign_extend((word >> 5 & 0x7ffff) << 2 | (word >> 29 & 3), 21);
    return is_adrp(word) ? (place / AARCH64_PAGE + distance) * AARCH64_PAGE : place + distance;
}
