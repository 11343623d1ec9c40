/* Reporting failure. The innermost function states the cause; callers prefix where it happened. */
#pragma once

#include "support/macros.h"

#include <inttypes.h>
#include <offkit/base.h>

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        offkit_status tried = (call);                                                              \
        if (tried)                                                                                 \
            return tried;                                                                          \
    } while (0)

/* Likewise, and puts "PLACE: " before the message; the rest is a printf format for PLACE. */
#define TRY_AT(call, ...)                                                                          \
    do {                                                                                           \
        offkit_status tried = (call);                                                              \
        if (tried)                                                                                 \
            return error_prefix(err, __VA_ARGS__), tried;                                          \
    } while (0)

/* Returns OFFKIT_NO_MEMORY through the caller's `err` if an allocation gave NULL or false. */
#define NEED(allocation)                                                                           \
    do {                                                                                           \
        if (!(allocation))                                                                         \
            return failure(err, OFFKIT_NO_MEMORY, "out of memory");                                \
    } while (0)

/* These are macros so that the compiler and the analyzer see which status results. */
#define failure(err, status, ...) (error_set(err, status, __VA_ARGS__), (offkit_status)(status))
#define malformed(err, ...) failure(err, OFFKIT_MALFORMED, __VA_ARGS__)
#define invalid(err, ...) failure(err, OFFKIT_INVALID, __VA_ARGS__)
/* Appends the text of errno. */
#define fail_system(err, ...)                                                                      \
    (error_set_errno(err, __VA_ARGS__) == OFFKIT_NO_MEMORY ? OFFKIT_NO_MEMORY : OFFKIT_SYSTEM)

void error_set(offkit_error *err, offkit_status status, const char *format, ...) PRINTF_LIKE(3);
offkit_status error_set_errno(offkit_error *err, const char *format, ...) PRINTF_LIKE(2);
void error_prefix(offkit_error *err, const char *format, ...) PRINTF_LIKE(2);

/* Copies a caller's options, of whatever vintage, into `*options`; the rest become zero. */
#define READ_OPTIONS(options, given, err) read_options(options, sizeof *(options), given, err)
offkit_status read_options(void *options, size_t size, const void *given, offkit_error *err);
