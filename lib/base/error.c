#include "base/error.h"

#include "base/span.h"
#include "support/text.h"

#include <errno.h>
#include <stdio.h>

enum { MESSAGE_SIZE = sizeof((offkit_error){0}.message), LONGEST_PART = 8 * MESSAGE_SIZE };

/* Stores "first: second" as printable text. A long message loses its middle, because the place
 * is at its start and the cause and remedy are at its end. */
static void store_message(offkit_error *err, const char *first, const char *second)
{
    enum { KEPT = MESSAGE_SIZE / 2 - 4 };
    /* Room for every byte to be escaped, so that reporting a failure cannot itself fail. */
    uint8_t room[4 * LONGEST_PART + 2 * MESSAGE_SIZE];
    struct buffer text = {room, .capacity = sizeof room};
    append_printable(&text, first);
    if (second)
        buffer_printf(&text, ": %s", second);
    const char *message = buffer_string(&text);
    if (text.size < MESSAGE_SIZE) {
        memcpy(err->message, message, text.size + 1);
    } else {
        int head = KEPT;
        const char *tail = message + text.size - KEPT;
        while ((message[head] & 0xc0) == 0x80)
            head--;
        while ((*tail & 0xc0) == 0x80)
            tail++;
        snprintf(err->message, MESSAGE_SIZE, "%.*s...%s", head, message, tail);
    }
}

__attribute__((format(printf, 3, 0))) static void
format_message(offkit_error *err, const char *suffix, const char *format, va_list args)
{
    char text[LONGEST_PART];
    vsnprintf(text, sizeof text, format, args);
    store_message(err, text, suffix);
}

void error_set(offkit_error *err, offkit_status status, const char *format, ...)
{
    if (!err)
        return;
    va_list args;
    va_start(args, format);
    format_message(err, NULL, format, args);
    va_end(args);
    err->status = status;
}

offkit_status error_set_errno(offkit_error *err, const char *format, ...)
{
    offkit_status status = errno == ENOMEM ? OFFKIT_NO_MEMORY : OFFKIT_SYSTEM;
    if (!err)
        return status;
    char cause[128];
    va_list args;
    va_start(args, format);
    format_message(err, strerror_r(errno, cause, sizeof cause), format, args);
    va_end(args);
    return err->status = status;
}

void error_prefix(offkit_error *err, const char *format, ...)
{
    if (!err)
        return;
    va_list args;
    va_start(args, format);
    format_message(err, err->message, format, args);
    va_end(args);
}

offkit_status read_options(void *options, size_t size, const void *given, offkit_error *err)
{
    memset(options, 0, size);
    if (!given)
        return OFFKIT_OK;
    size_t given_size = *(const size_t *)given;
    if (given_size < sizeof given_size)
        return invalid(err, "the options have no size; set .size = sizeof options");
    if (span_trim_zeros(span_from(span_of(given, given_size), size)).size)
        return failure(err, OFFKIT_UNSUPPORTED, "the options need a newer offkit than %s",
                       offkit_version());
    memcpy(options, given, MIN_OF(size, given_size));
    return OFFKIT_OK;
}
