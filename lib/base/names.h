#pragma once

#include <offkit/base.h>

/* Finds `word`, in any letter case, among `names`. `what` is the noun for the error. */
offkit_status parse_name(const char *word, const char *what, const char *const *names, size_t count,
                         unsigned *index, offkit_error *err);
