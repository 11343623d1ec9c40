/* The flags of OpenMP's device runtime. */
#include "base/arena.h"
#include "base/error.h"
#include "base/names.h"

#include <offkit/link.h>
#include <stdlib.h>

static const char *const names[OFFKIT_RTL_FLAG_COUNT] = {
    "debug_kind", "assume_teams_oversubscription", "assume_threads_oversubscription",
    "assume_no_thread_state", "assume_no_nested_parallelism"};

const char *offkit_rtl_flag_name(offkit_rtl_flag flag)
{
    return (size_t)flag < COUNT_OF(names) ? names[flag] : NULL;
}

offkit_status offkit_rtl_flags_parse(const char *settings, offkit_rtl_flags *flags,
                                     offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    char *rest = arena_string(&arena, span_of_string(settings));
    NEED(rest);
    for (char *value, *end; (value = strtok_r(NULL, ", ", &rest));) {
        char *name = strsep(&value, "=");
        unsigned flag;
        for (char *dash; (dash = strchr(name, '-'));)
            *dash = '_';
        if (strncmp(name, OFFKIT_RTL_PREFIX, strlen(OFFKIT_RTL_PREFIX)) == 0)
            name += strlen(OFFKIT_RTL_PREFIX);
        TRY(parse_name(name, "runtime flag", names, COUNT_OF(names), &flag, err));
        unsigned long long number = value ? strtoull(value, &end, 0) : 1;
        uint32_t most = flag == OFFKIT_RTL_DEBUG_KIND ? UINT32_MAX : 1;
        if (value && (end == value || *end || number > most))
            return invalid(err, "%s takes a number from 0 to %" PRIu32 ", not '%s'", names[flag],
                           most, value);
        flags->is_set[flag] = true;
        flags->values[flag] = (uint32_t)number;
    }
    return OFFKIT_OK;
}
