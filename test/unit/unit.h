/* What the unit tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <offkit/base.h>
#include <string.h>

/* Both expect an offkit_error named `err`. */
#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != OFFKIT_OK)                                                                   \
            fail_msg("%s: %s", #call, err.message);                                                \
    } while (0)

#define assert_fails(call, expected_status, words)                                                 \
    do {                                                                                           \
        assert_int_equal(call, expected_status);                                                   \
        if (!strstr(err.message, words))                                                           \
            fail_msg("\"%s\" lacks \"%s\"", err.message, words);                                   \
    } while (0)

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* SplitMix64, for property tests that must replay from their seed. */
static inline uint64_t random_next(uint64_t *seed)
{
    uint64_t z = *seed += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static inline size_t random_below(uint64_t *seed, size_t bound)
{
    return (size_t)(random_next(seed) % bound);
}
