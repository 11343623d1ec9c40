#include "host/file.h"

#include "base/parallel.h"
#include "container/bare.h"
#include "host/archive.h"
#include "host/coff.h"
#include "module/llvm.h"

#include <stdlib.h>

enum { MOST_NESTED_ARCHIVES = 8 };
#define RELEASE_CHUNK (16 * MIB)

static offkit_status add_bare_image(struct search *search, offkit_error *err)
{
    struct container *container = search_new_container(search, search->member->bytes);
    struct identity identity;
    NEED(container);
    container->bytes = search->member->bytes;
    TRY(image_identify(container->bytes, &identity, err));
    TRY(bare_adopt(search->reading.arena, container, &identity, err));
    if (search->file->options.label)
        TRY(bare_label(search->reading.arena, container->slots.items[0], &identity,
                       search->file->options.label, err));
    return search_keep(search, container, err);
}

static offkit_status search_host(struct search *search, struct member *member, offkit_error *err)
{
    const struct offkit_file *file = search->file;
    size_t containers = file->containers.count, problems = file->problems.count;
    TRY(elf_open(member->bytes, &member->elf, err));
    member->is_host = true;
    TRY(search_elf(search, err));
    if (file->containers.count > containers || file->problems.count > problems)
        return OFFKIT_OK;
    bool is_image =
        (file->options.as_image && !member->name) || image_is_cpu_device_code(member->bytes);
    return is_image ? add_bare_image(search, err) : OFFKIT_OK;
}

/* Nothing in bitcode lies at a byte offset, so the module turns its data into an object. */
static offkit_status search_host_bitcode(struct search *search, struct member *bitcode,
                                         offkit_error *err)
{
    struct arena *arena = search->reading.arena;
    struct member *object = NEW(arena, struct member, 1);
    const struct llvm_module *llvm;
    NEED(object);
    TRY_AT(llvm_load(&llvm, err), "host bitcode");
    TRY(child_call(arena, "LLVM", llvm->host_data, &bitcode->bytes, &object->bytes, NULL, err));
    object->name = bitcode->name;
    NEED(object->input = input_of_memory(arena, bitcode->input->name, object->bytes));
    NEED(PUSH(arena, &search->file->members, object));
    search->member = object;
    if (coff_is(object->bytes))
        return search_coff(search, err);
    TRY(elf_open(object->bytes, &object->elf, err));
    object->is_host = true;
    return search_elf(search, err);
}

static offkit_status search_member(struct search *search, struct member *member, offkit_error *err)
{
    const offkit_open_options *options = &search->file->options;
    if (options->label)
        return add_bare_image(search, err);
    if (container_format_of(member->bytes))
        return search_region(search, member->bytes, err);
    if ((member->is_foreign = holds_gpu_binary(member->bytes)))
        return search_gpu_binaries(search, err);
    offkit_kind kind = image_kind(member->bytes);
    if (kind == OFFKIT_KIND_ELF ||
        (kind == OFFKIT_KIND_UNKNOWN && span_starts_with(member->bytes, ELF_MAGIC)))
        return search_host(search, member, err);
    member->is_foreign =
        kind == OFFKIT_KIND_BITCODE ? is_fat_bitcode(member->bytes) : coff_is(member->bytes);
    if (member->is_foreign && kind == OFFKIT_KIND_BITCODE) {
        /* A module that is missing is no reason to pass over device code. */
        offkit_status status = search_host_bitcode(search, member, err);
        return status == OFFKIT_ABSENT ? err->status = OFFKIT_UNSUPPORTED : status;
    }
    if (member->is_foreign)
        return search_coff(search, err);
    if (load_le32(member->bytes, 0) >> 4 == 0xfeedfac)
        return failure(err, OFFKIT_UNSUPPORTED,
                       "offkit cannot look for device code in a Mach-O file");
    if (kind != OFFKIT_KIND_UNKNOWN || (options->as_image && !member->name && member->bytes.size))
        return add_bare_image(search, err);
    if (member->name || options->allow_other)
        return OFFKIT_OK;
    return member->bytes.size ? failure(err, OFFKIT_UNSUPPORTED,
                                        "not a host file, archive, container or device image")
                              : malformed(err, "the file is empty");
}

static offkit_status visit(struct search *search, struct member place, unsigned depth,
                           offkit_error *err);

static offkit_status visit_archive(struct search *search, const struct member *parent,
                                   unsigned depth, offkit_error *err)
{
    struct arena *arena = search->reading.arena;
    struct archive archive = archive_open(parent->bytes);
    if (depth == MOST_NESTED_ARCHIVES || (depth && archive.is_thin))
        return failure(err, OFFKIT_LIMIT,
                       "archives may nest %d deep, and only the outermost may be thin",
                       MOST_NESTED_ARCHIVES);
    while (archive_has_more(&archive)) {
        struct archive_member found;
        TRY(archive_next(&archive, &found, err));
        if (found.is_index)
            continue;
        struct member member = {arena_string(arena, found.name), parent->input, found.bytes};
        if (member.name && parent->name)
            member.name = arena_printf(arena, "%s(%s)", parent->name, member.name);
        NEED(member.name);
        search->member = &member;
        bool is_lost = archive.is_thin && archive_load_thin(arena, &found, &member.name,
                                                            &member.input, &member.bytes, err);
        offkit_status status =
            is_lost ? search_note(search, err) : visit(search, member, depth + 1, err);
        search->member = parent;
        TRY(status);
    }
    return OFFKIT_OK;
}

/* Damage here is recorded, and does not stop the search of other members. */
static offkit_status visit(struct search *search, struct member place, unsigned depth,
                           offkit_error *err)
{
    struct member *member = NEW(search->reading.arena, struct member, 1);
    NEED(member);
    *member = place;
    search->member = member;
    bool is_archive = !search->file->options.label && archive_is(member->bytes);
    NEED(is_archive || PUSH(search->reading.arena, &search->file->members, member));
    offkit_status status =
        is_archive ? visit_archive(search, member, depth, err) : search_member(search, member, err);
    return status ? search_note(search, err) : OFFKIT_OK;
}

static offkit_status first_damage(const struct offkit_file *file, offkit_error *err)
{
    FOR_EACH (problem, file->problems) {
        if (problem->status != OFFKIT_ABSENT && !file->options.keep_going) {
            *err = *problem;
            return problem->status;
        }
    }
    return OFFKIT_OK;
}

static offkit_status load(struct offkit_file *file, const char *path, span bytes,
                          const offkit_open_options *options, offkit_error *err)
{
    CLEANUP(payload_reader_free) struct payload_reader scratch = {0};
    struct search search = {file, {&file->arena, &scratch}};
    TRY(READ_OPTIONS(&file->options, options, err));
    if (path)
        TRY(input_open(&file->arena, path, &file->input, err));
    else
        NEED(file->input = input_of_memory(
                 &file->arena, file->options.name ? file->options.name : "memory", bytes));
    TRY(visit(&search, (struct member){NULL, file->input, file->input->bytes}, 0, err));
    return first_damage(file, err);
}

static offkit_status open_file(const char *path, span bytes, const offkit_open_options *options,
                               offkit_file **result, offkit_error *err)
{
    /* Problems are kept with their messages, whether or not the caller wants one. */
    offkit_error own;
    struct offkit_file *file = calloc(1, sizeof *file);
    *result = NULL;
    NEED(file);
    offkit_status status = load(file, path, bytes, options, err ? err : &own);
    if (status)
        offkit_close(file);
    else
        *result = file;
    return status;
}

offkit_status offkit_open(const char *path, const offkit_open_options *options, offkit_file **file,
                          offkit_error *err)
{
    return open_file(path, (span){0}, options, file, err);
}

offkit_status offkit_open_memory(offkit_bytes bytes, const offkit_open_options *options,
                                 offkit_file **file, offkit_error *err)
{
    return open_file(NULL, bytes, options, file, err);
}

static offkit_status release_chunk(void *file, size_t chunk, unsigned worker, offkit_error *err)
{
    (void)worker, (void)err;
    const struct input *input = ((const struct offkit_file *)file)->input;
    input_release(input, span_first(span_from(input->bytes, chunk * RELEASE_CHUNK), RELEASE_CHUNK));
    return OFFKIT_OK;
}

void offkit_close(offkit_file *file)
{
    if (!file)
        return;
    /* For one thread, unmapping a large library is a fifth of the time that it takes to list. */
    if (file->input && file->input->mapped)
        (void)parallel_for(file->options.jobs, file->input->bytes.size / RELEASE_CHUNK,
                           release_chunk, file, NULL);
    arena_free(&file->arena);
    free(file);
}

offkit_images offkit_file_images(const offkit_file *file)
{
    return (offkit_images){file->images.items, file->images.count};
}

const offkit_error *offkit_file_problems(const offkit_file *file, size_t *count)
{
    *count = file->problems.count;
    return file->problems.items;
}
