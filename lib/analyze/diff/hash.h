/* Hashes that are blind to where a source was built. */
#pragma once

#include "base/arena.h"

uint64_t hash_bytes(span bytes);
/* Depends on the order of its arguments. Where order must not matter, hashes are added. */
uint64_t hash_mix(uint64_t hash, uint64_t value);
/* Leaves out the parts of a name that compilers derive from a source's path or inode. */
uint64_t hash_name(span name);
/* For a program's constant data. If that is a string, the names in it are hashed as above, and the
 * path of a source file, as __FILE__ gives it, counts without its folder. */
uint64_t hash_data(span data);

static inline uint64_t hash_text(const char *name)
{
    return hash_name(span_of_string(name));
}
