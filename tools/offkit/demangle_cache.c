/* A library has each kernel once for every GPU, and next to decompressing, spelling its name is
 * the slowest part of listing it. */
#include "listing.h"

#include "support/text.h"

#include <pthread.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A name has one slot, where it replaces any other. That bounds the memory. */
static struct slot {
    char *name, *demangled;
} slots[4096];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static char *recall(const struct slot *slot, const char *name)
{
    pthread_mutex_lock(&lock);
    bool is_there = slot->name && slot->demangled && same_text(slot->name, name);
    char *copy = is_there ? strdup(slot->demangled) : NULL;
    pthread_mutex_unlock(&lock);
    return copy;
}

static void remember(struct slot *slot, const char *name, const char *demangled)
{
    pthread_mutex_lock(&lock);
    free(slot->name);
    free(slot->demangled);
    *slot = (struct slot){strdup(name), strdup(demangled)};
    pthread_mutex_unlock(&lock);
}

char *demangle_cached(const char *name)
{
    struct slot *slot = &slots[XXH3_64bits(name, strlen(name)) % COUNT_OF(slots)];
    char *demangled = recall(slot, name);
    if (!demangled && (demangled = offkit_demangle(name)))
        remember(slot, name, demangled);
    return demangled;
}
