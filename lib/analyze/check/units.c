/* Sorting a file's images into the sets that a runtime chooses from. */
#include "analyze/check/check.h"

#include "container/fatbin.h"
#include "support/text.h"

container_run take_containers(container_run *rest, const struct member *member)
{
    container_run own = {rest->items, 0};
    while (own.count < rest->count && rest->items[own.count]->api.member == member->name &&
           rest->items[own.count]->input == member->input)
        own.count++;
    if (own.count)
        *rest = (container_run){rest->items + own.count, rest->count - own.count};
    return own;
}

/* libomptarget compiles the bitcode that a linked program registers; no other runtime does. */
static bool holds_only_ir(const struct unit *unit)
{
    FOR_EACH (image, unit->images) {
        if ((*image)->kind != OFFKIT_KIND_LTOIR &&
            ((*image)->kind != OFFKIT_KIND_BITCODE || is_for_libomptarget(unit)))
            return false;
    }
    return unit->images.count > 0;
}

static bool awaits_link(const struct unit *unit)
{
    const struct container *container = unit->container;
    bool is_unmapped =
        container->section_index && !container->in_data &&
        !(elf_section(&unit->member->elf, container->section_index).flags & SHF_ALLOC);
    return is_unmapped || container->layout.form == FORM_OBJECT ||
           same_text(container->api.section, FATBIN_RELOCATABLE_SECTION) || holds_only_ir(unit);
}

static offkit_status add_images(struct check *check, const offkit_image *const *image,
                                offkit_error *err)
{
    offkit_images held = {image, 1};
    bool is_nested = (*image)->kind == OFFKIT_KIND_FATBIN || (*image)->kind == OFFKIT_KIND_BUNDLE;
    if (is_nested)
        TRY(images_flatten(&check->scratch, held, &held, err));
    FOR_EACH (inner, held) {
        if (is_nested) /* the inner container is our own, fresh from being read */
            ((struct container *)(*inner)->container)->unit = container_of(*image)->unit;
        NEED(PUSH(&check->scratch, &check->images, *inner));
    }
    return OFFKIT_OK;
}

/* Takes the container's images off the front of `*selected`. */
static offkit_status add_container(struct check *check, const struct member *member,
                                   const struct container *container, offkit_images *selected,
                                   offkit_error *err)
{
    bool is_selected = selected->count && container_of(selected->items[0]) == container;
    if (!is_selected && (check->is_narrowed || container->api.images.count))
        return OFFKIT_OK;
    size_t count = check->units.count;
    if (!count || check->units.items[count - 1].container->unit != container->unit) {
        bool is_linked = member->is_host && member->elf.type != ET_REL && container->api.format;
        NEED(PUSH(&check->scratch, &check->units,
                  (struct unit){container, member,
                                is_selected ? selected->items[0]->runtime : OFFKIT_RUNTIME_NONE,
                                .first = check->images.count, .in_linked_host = is_linked}));
    }
    for (; selected->count && container_of(selected->items[0]) == container; selected->count--)
        TRY(add_images(check, selected->items++, err));
    struct unit *unit = &check->units.items[check->units.count - 1];
    unit->images.count = check->images.count - unit->first;
    return OFFKIT_OK;
}

/* The member's units are those from `first` on. */
static void note_runtimes(struct check *check, const struct member *member, size_t first)
{
    unsigned libomptarget = member_libomptarget(member);
    bool needs_old_hip = member_needs_old_hip(member);
    for (size_t i = first; i < check->units.count; i++) {
        check->units.items[i].libomptarget = libomptarget;
        check->units.items[i].needs_old_hip = needs_old_hip;
    }
}

offkit_status gather_units(struct check *check, offkit_images selected, offkit_error *err)
{
    container_run rest = {check->file->containers.items, check->file->containers.count};
    FOR_EACH (member, check->file->members) {
        container_run own = take_containers(&rest, *member);
        size_t first = check->units.count;
        FOR_EACH (container, own)
            TRY(add_container(check, *member, *container, &selected, err));
        if (first < check->units.count)
            note_runtimes(check, *member, first);
    }
    FOR_EACH (unit, check->units) {
        if (unit->images.count)
            unit->images.items = check->images.items + unit->first;
        unit->awaits_link = awaits_link(unit);
    }
    return OFFKIT_OK;
}
