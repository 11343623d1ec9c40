/* Putting a file together again: bare containers, objects, linked files, and archives of those. */
#include "prune/plan.h"

#include "host/archive.h"
#include "host/embed.h"

struct writing {
    struct plan *plan;
    size_t next_member;
    bool changed;
};

static offkit_status write_object(const struct host *host, const struct edits *edits,
                                  offkit_images bundle, struct rope *out, offkit_error *err)
{
    struct object object;
    TRY(object_open(host->arena, host->member->input, host->member->bytes, &object, err));
    for (size_t i = 1; i < object.sections.count; i++) {
        const struct elf_section *header = &object.sections.items[i].header;
        if (edits_touch(edits, header->offset, header->bytes.size))
            TRY(edits_copy(edits, header->offset, header->bytes.size,
                           object_clear_section(&object, i), err));
    }
    if (bundle.count)
        TRY(embed_bundle(&object, bundle, true, err));
    return object_write(&object, out, err);
}

/* Leaves `out` empty if the member stays as it is. */
static offkit_status write_member(const struct plan *plan, struct host *host, struct rope *out,
                                  bool *changed, offkit_error *err)
{
    const struct member *member = host->member;
    struct edits edits = {plan->arena, member};
    offkit_images bundle = {0};
    if (host->bundle)
        TRY(kept_slots(plan->arena, plan, host->bundle, &bundle, err));
    *changed = host->bundle && bundle.count < host->bundle->slots.count;
    FOR_EACH (site, host->sites) {
        TRY(pack_site(host, site, err));
        *changed |= site->changed;
        if (site->changed && !is_linked(host))
            edit_bytes(&edits, span_offset(member->bytes, site->bytes), site->bytes.size,
                       &site->contents);
    }
    if (!*changed)
        return OFFKIT_OK;
    if (member->is_host)
        follow_moves(plan, host, &edits);
    if (is_linked(host))
        TRY(cut_linked_file(host, &edits, err));
    TRY(edits_finish(&edits, err));
    bool is_object = member->is_host && !is_linked(host) && member->elf.section_count;
    return is_object ? write_object(host, &edits, bundle, out, err)
                     : edits_copy(&edits, 0, member->bytes.size, out, err);
}

/* Members come in the order in which opening the file listed them. */
static offkit_status write_any(void *context, span bytes, struct rope *out, offkit_error *err)
{
    struct writing *writing = context;
    const struct plan *plan = writing->plan;
    if (archive_is(bytes))
        return archive_rewrite(bytes, write_any, writing, out, err);
    struct host *host = &plan->hosts[writing->next_member++];
    bool changed;
    offkit_status status = write_member(plan, host, out, &changed, err);
    if (status && host->member->name)
        error_prefix(err, "member %s", host->member->name);
    TRY(status);
    if (!changed)
        rope_payload(out, payload_plain(host->member->input, bytes));
    writing->changed |= changed;
    return OFFKIT_OK;
}

offkit_status write_members(struct plan *plan, struct rope *out, bool *changed, offkit_error *err)
{
    const struct input *input = plan->file->input;
    struct writing writing = {plan};
    TRY_AT(write_any(&writing, input->bytes, out, err), "%s", input->name);
    if (!(*changed = writing.changed)) {
        *out = (struct rope){.arena = out->arena};
        rope_payload(out, payload_plain(input, input->bytes));
    }
    NEED(!out->arena->failed);
    return OFFKIT_OK;
}
