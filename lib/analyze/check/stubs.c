/* The kernels of a host that registers by direct calls, and so has no table of entries.
 *
 * Both compilers define a host function for each kernel `void ns::k(int)`, named after it:
 *
 *     clang  _ZN2ns16__device_stub__kEi           the marker is put before the kernel's own name
 *     nvcc   _Z24__device_stub__ZN2ns1kEii        the marker, less a `_`, is put before all of it
 *
 * The device's name can differ from the host's, as for lambdas. So a name that is guessed from a
 * stub counts only if the host also has it as a string, ready for the registration call. */
#include "analyze/check/whole.h"

#include "container/bundle.h"
#include "container/fatbin.h"
#include "support/text.h"

#include <ctype.h>

#define MARKER "__device_stub__"
enum { MARKER_SIZE = sizeof MARKER - 1, LONGEST_NUMBER = 5 };
enum { GUESSED, CONFIRMED };

struct guesses {
    struct arena arena;
    struct map names;
};

static void guesses_free(struct guesses *guesses)
{
    arena_free(&guesses->arena);
}

static bool guess(struct guesses *guesses, span name)
{
    return name.data && map_put(&guesses->arena, &guesses->names, name, GUESSED);
}

/* The digits before the marker end with its length, but may begin with another name's end. */
static offkit_status guess_from(struct guesses *guesses, const char *stub, const char *marker,
                                offkit_error *err)
{
    const char *rest = marker + MARKER_SIZE, *digits = marker;
    NEED(marker != stub || guess(guesses, span_of_string(rest)));
    for (size_t length = 0, scale = 1;
         digits > stub && marker - digits < LONGEST_NUMBER && isdigit((unsigned char)digits[-1]);
         scale *= 10) {
        length += scale * (size_t)(*--digits - '0');
        if (length <= MARKER_SIZE)
            continue;
        const char *by_clang = arena_printf(&guesses->arena, "%.*s%zu%s", (int)(digits - stub),
                                            stub, length - MARKER_SIZE, rest);
        span by_nvcc = span_first(span_of_string(rest - 1), length - MARKER_SIZE + 1);
        NEED(guess(guesses, span_of_string(by_clang)) && guess(guesses, by_nvcc));
    }
    return OFFKIT_OK;
}

static offkit_status guess_all(struct guesses *guesses, const struct elf *elf, offkit_error *err)
{
    struct elf_symbols symbols = elf_all_symbols(elf);
    uint64_t examined = 0;
    for (size_t i = 1; i < symbols.count; i++) {
        struct elf_symbol symbol = elf_symbol(&symbols, i);
        if (symbol.type != STT_FUNC || symbol.section == SHN_UNDEF)
            continue;
        if ((examined += strlen(symbol.name)) > 2 * (uint64_t)elf->bytes.size)
            return malformed(err, "the names of the symbols overlap");
        const char *marker = strstr(symbol.name, MARKER);
        if (marker)
            TRY(guess_from(guesses, symbol.name, marker, err));
    }
    return OFFKIT_OK;
}

/* nvcc's device link may drop a kernel that the host never launches, so it proves nothing there. */
static offkit_runtime runtime_of(const struct elf *elf)
{
    bool has_cuda = elf_find_section(elf, FATBIN_WRAPPER_SECTION);
    bool has_hip = elf_find_section(elf, BUNDLE_WRAPPER_SECTION);
    if (has_cuda == has_hip || elf_find_section(elf, FATBIN_RELOCATABLE_SECTION))
        return OFFKIT_RUNTIME_NONE;
    return has_cuda ? OFFKIT_RUNTIME_CUDA : OFFKIT_RUNTIME_HIP;
}

static offkit_status confirm(struct arena *arena, struct guesses *guesses, span data,
                             offkit_entry model, entry_list *entries, offkit_error *err)
{
    while (data.size) {
        data = span_from(data, span_leading_zeros(data));
        span text = span_first(data, span_find(data, span_of("", 1)));
        if (text.size && text.size < data.size && map_get(&guesses->names, text) == GUESSED) {
            offkit_entry *entry = NEW(arena, offkit_entry, 1);
            NEED(entry && PUSH(arena, entries, entry));
            NEED(map_put(&guesses->arena, &guesses->names, text, CONFIRMED));
            *entry = model;
            entry->name = (const char *)text.data;
        }
        data = span_from(data, text.size);
    }
    return OFFKIT_OK;
}

offkit_status entries_from_stubs(struct arena *arena, const struct member *member,
                                 entry_list *entries, offkit_error *err)
{
    CLEANUP(guesses_free) struct guesses guesses = {0};
    const struct elf *elf = &member->elf;
    offkit_entry model = {.kind = OFFKIT_ENTRY_KERNEL, .member = member->name};
    if (!member->is_host || !(model.runtime = runtime_of(elf)))
        return OFFKIT_OK;
    FOR_EACH (entry, *entries) {
        if ((*entry)->runtime == model.runtime &&
            !same_text((*entry)->section, OWN_ENTRIES_SECTION))
            return OFFKIT_OK;
    }
    TRY(guess_all(&guesses, elf, err));
    /* Opening the file has refused data sections that overlap. */
    for (size_t i = 1; guesses.names.count && i < elf->section_count; i++) {
        struct elf_section section = elf_section(elf, i);
        if (section.type == SHT_PROGBITS && !(section.flags & (SHF_EXECINSTR | SHF_COMPRESSED)) &&
            starts_with(section.name, ".rodata"))
            TRY(confirm(arena, &guesses, section.bytes, model, entries, err));
    }
    return OFFKIT_OK;
}
