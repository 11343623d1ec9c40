#include "link/cpu_runtime/cpu_runtime.h"

#include "elf/read.h"
#include "link/cpu_runtime/cpus.h"
#include "support/text.h"

/* cpus.h defines CPUS as CPU(x86_64) CPU(aarch64)...; the build embeds an object for each. */
#define CPU(name) extern const span cpu_runtime_##name;
CPUS
#undef CPU

    span cpu_runtime_object(const char *triple)
{
#define CPU(name)                                                                                  \
    if (starts_with(triple, #name "-"))                                                            \
        return cpu_runtime_##name;
    CPUS;
#undef CPU
    return (span){0};
}

bool cpu_runtime_defines(span object, const char *name)
{
    struct elf elf;
    if (elf_open(object, &elf, NULL) != OFFKIT_OK)
        return false;
    struct elf_symbols symbols = elf_symbols(&elf, elf_find_type(&elf, SHT_SYMTAB));
    for (size_t i = 1; i < symbols.count; i++) {
        struct elf_symbol symbol = elf_symbol(&symbols, i);
        if (symbol.binding == STB_WEAK && same_text(symbol.name, name))
            return true;
    }
    return false;
}
