/* What the libraries that a host needs say of its runtimes. */
#include "host/file.h"

#include "support/text.h"

#include <stdlib.h>

static const char *needed_version(const struct member *member, const char *stem)
{
    return member->is_host ? elf_needed_version(&member->elf, stem) : "";
}

bool member_needs_old_hip(const struct member *member)
{
    const char *version = needed_version(member, "libamdhip64.so.");
    return *version && strtoul(version, NULL, 10) < 6;
}

unsigned member_libomptarget(const struct member *member)
{
    const char *version = needed_version(member, "libomptarget.so.");
    return ends_with(version, "git") ? 0 : (unsigned)strtoul(version, NULL, 10);
}
