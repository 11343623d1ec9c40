/* Naming the host symbols that a wrapped object defines.
 *
 * Each takes the shortest of these that no other wants: its name without parameters
 * (math_scale_float), with them (tally_long_ptr), and that with a number. A name that is already a
 * C identifier keeps it. So a name does not depend on the order of the images, unless two
 * translation units define the very same symbol. */
#include "register/plan.h"

#include "image/demangle.h"
#include "support/text.h"

#include <stdlib.h>

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
enum { LONGEST_READABLE = 200 };

/* What a name with no prefix must avoid, in C and C++. */
static const char reserved_words[] =
    "alignas alignof and asm auto bool break case catch char class concept const consteval "
    "constexpr constinit continue decltype default delete do double else enum explicit export "
    "extern false float for friend goto if inline int long main mutable namespace new noexcept "
    "not nullptr operator or private protected public register requires restrict return short "
    "signed sizeof static struct switch template this throw true try typedef typeid typename "
    "typeof union unsigned using virtual void volatile while xor ";

bool is_plain_symbol(const char *name)
{
    return *name && !strchr("0123456789$", *name) && !name[strspn(name, WORD_CHARACTERS ".$")];
}

/* Punctuation becomes one underscore, except where it is all that tells two overloads apart. */
void append_identifier(struct buffer *out, const char *text)
{
    size_t start = out->size;
    for (bool after_gap = false; *text;) {
        size_t length = strspn(text, WORD_CHARACTERS);
        span word = *text == '*'   ? SPAN_LITERAL("ptr")
                    : *text == '&' ? SPAN_LITERAL("ref")
                                   : span_of(text, length);
        buffer_fill(out, '_', word.size && (after_gap || !length) && out->size > start);
        buffer_append(out, word.data, word.size);
        after_gap = !length;
        text += length ? length : 1;
    }
}

struct naming {
    struct handle *handle;
    const char *brief, *full;
    bool is_verbatim;
};

static const char *prefixed(const struct plan *plan, const char *text)
{
    CLEANUP(buffer_free) struct buffer name = {0};
    buffer_puts(&name, plan->options.prefix);
    if (!name.size && (!strspn(text, WORD_CHARACTERS) || (*text >= '0' && *text <= '9')))
        buffer_puts(&name, "_");
    append_identifier(&name, text);
    return name.failed ? NULL : arena_string(plan->arena, span_of(name.data, name.size));
}

static const char *without_file_id(const char *name)
{
    if (!starts_with(name, NVCC_STATIC_PREFIX))
        return name;
    char *id;
    size_t length = strtoul(name + strlen(NVCC_STATIC_PREFIX), &id, 10);
    return strlen(id) > 2 && length < strlen(id) - 2 ? id + length + 2 : name;
}

/* Removes the scopes that stand for a file, in place. */
static void cut_file_scopes(char *demangled)
{
    static const char *const scopes[] = {"_INTERNAL_", "(anonymous namespace)"};
    for (size_t i = 0; i < COUNT_OF(scopes); i++)
        for (char *scope, *end;
             (scope = strstr(demangled, scopes[i])) && (end = strstr(scope, "::"));)
            memmove(scope, end + 2, strlen(end + 2) + 1);
}

static offkit_status propose(const struct plan *plan, struct naming *naming, offkit_error *err)
{
    const char *own = naming->handle->subject->symbol->name, *name = without_file_id(own);
    struct demangled room;
    char *demangled = demangle(name, &room);
    naming->is_verbatim = !demangled && !own[strspn(own, WORD_CHARACTERS)] && name == own;
    if (demangled)
        cut_file_scopes(demangled);
    naming->brief = naming->full = prefixed(plan, demangled ? without_result(demangled) : name);
    if (demangled)
        naming->brief = prefixed(plan, without_result(cut_parameters(demangled)));
    NEED(naming->brief && naming->full);
    if (!naming->is_verbatim && strlen(naming->brief) > LONGEST_READABLE)
        NEED(naming->brief = naming->full = prefixed(plan, name));
    return OFFKIT_OK;
}

/* One handle serves a symbol in every runtime, and in every translation unit that has the same
 * template for the same targets. */
static bool can_share(const struct handle *first, const struct handle *second)
{
    const offkit_symbol *a = first->subject->symbol, *b = second->subject->symbol;
    if (first->kind == OFFKIT_ENTRY_KERNEL && second->kind == OFFKIT_ENTRY_KERNEL)
        return !(first->runtimes & second->runtimes) ||
               (first->subject->may_repeat && second->subject->may_repeat &&
                same_targets(first->subject->definers, second->subject->definers));
    bool either_managed =
        first->kind == OFFKIT_ENTRY_MANAGED || second->kind == OFFKIT_ENTRY_MANAGED;
    return !(first->runtimes & second->runtimes) && a->kind == b->kind && a->size == b->size &&
           !either_managed;
}

/* Points the module's entries at the handles that they share, and drops those that a runtime
 * already has. What is left to be named is added to the plan's handles. */
static offkit_status share_handles(struct plan *plan, struct map *by_name, struct module *module,
                                   offkit_error *err)
{
    size_t kept = 0;
    FOR_EACH (entry, module->entries) {
        struct handle *own = entry->handle;
        size_t *index =
            own ? map_at(plan->arena, by_name, span_of_string(entry->symbol->name)) : NULL;
        NEED(!own || index);
        if (own && *index != MAP_MISSING && can_share(plan->handles.items[*index], own)) {
            entry->handle = plan->handles.items[*index];
            if (entry->handle->runtimes & own->runtimes)
                continue;
            entry->handle->runtimes |= own->runtimes;
        } else if (own) {
            *index = MIN_OF(*index, plan->handles.count);
            NEED(PUSH(plan->arena, &plan->handles, own));
        }
        module->entries.items[kept++] = *entry;
    }
    module->entries.count = kept;
    return OFFKIT_OK;
}

/* `taken` counts the uses of each name, which is where the search for a free number resumes. */
static offkit_status take_name(struct arena *arena, struct map *taken, const char *wanted,
                               const char **name, offkit_error *err)
{
    for (*name = wanted;;) {
        size_t *uses = map_at(arena, taken, span_of_string(*name));
        NEED(uses);
        if (*uses == MAP_MISSING) {
            *uses = 1;
            return OFFKIT_OK;
        }
        NEED(uses = map_at(arena, taken, span_of_string(wanted)));
        NEED(*name = arena_printf(arena, "%s_%zu", wanted, ++*uses));
    }
}

static offkit_status reserve_names(const struct plan *plan, struct map *taken, offkit_error *err)
{
    static const char *const own[] = {REGISTERED_FUNCTION, MANAGED_FUNCTION, "offkit_openmp",
                                      "offkit_cuda", "offkit_hip"};
    const char *name;
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        NEED(name = prefixed(plan, own[i]));
        TRY(take_name(plan->arena, taken, name, &name, err));
    }
    for (const char *word = *plan->options.prefix ? "" : reserved_words; *word;
         word += strcspn(word, " ") + 1) {
        NEED(name = arena_string(plan->arena, span_of(word, strcspn(word, " "))));
        TRY(take_name(plan->arena, taken, name, &name, err));
    }
    for (size_t i = 0; i < plan->options.binding_count; i++)
        if (plan->options.bindings[i].symbol)
            TRY(take_name(plan->arena, taken, plan->options.bindings[i].symbol, &name, err));
    return OFFKIT_OK;
}

offkit_status plan_name_handles(struct plan *plan, offkit_error *err)
{
    struct map by_name = {0}, wanted_by = {0}, taken = {0};
    FOR_EACH (module, plan->modules)
        TRY(share_handles(plan, &by_name, *module, err));
    struct {
        struct naming *items;
        size_t count;
    } namings = {NEW(plan->arena, struct naming, plan->handles.count), plan->handles.count};
    NEED(namings.items);
    for (size_t i = 0; i < namings.count; i++) {
        namings.items[i].handle = plan->handles.items[i];
        TRY(propose(plan, &namings.items[i], err));
        size_t *count = map_at(plan->arena, &wanted_by, span_of_string(namings.items[i].brief));
        NEED(count);
        *count = *count == MAP_MISSING ? 1 : *count + 1;
    }
    TRY(reserve_names(plan, &taken, err));
    for (int verbatim = 1; verbatim >= 0; verbatim--) {
        FOR_EACH (naming, namings) {
            bool is_alone = map_get(&wanted_by, span_of_string(naming->brief)) == 1;
            if (naming->is_verbatim == verbatim)
                TRY(take_name(plan->arena, &taken, is_alone ? naming->brief : naming->full,
                              &naming->handle->name, err));
        }
    }
    return OFFKIT_OK;
}
