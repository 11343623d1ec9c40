/* Writing images out as files: unpack and extract. */
#include "host/manifest.h"

#include "base/folder.h"
#include "container/bare.h"
#include "container/select.h"
#include "support/text.h"

#include <stdlib.h>

enum { LONGEST_NAME_PART = 64 };

struct task {
    uint64_t cost;
    size_t position;
};

struct unpacking {
    struct task *tasks;
    struct folder folder;
    struct unpacked *unpacked;
    bool must_load; /* refuse what a runtime could not load */
};

static void unpacking_free(struct unpacking *unpacking)
{
    folder_discard(&unpacking->folder);
}

/* Keeps only what is harmless in a path, a shell and a terminal. */
static void append_safe(struct buffer *name, span text)
{
    for (size_t i = 0; i < MIN_OF(text.size, (size_t)LONGEST_NAME_PART); i++) {
        uint8_t byte = load_u8(text, i);
        bool is_word =
            (byte >= '0' && byte <= '9') || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
        buffer_fill(name, is_word || (name->size && (byte == '+' || byte == '-')) ? byte : '_', 1);
    }
}

/* STEM.NUMBER.TARGET.EXTENSION, in which the number alone makes it unique. */
static const char *file_name(struct arena *arena, const offkit_image *image, size_t number,
                             const char *target, const char *extension)
{
    CLEANUP(buffer_free) struct buffer name = {0};
    const char *file = image->container->file;
    span stem = span_of_string(same_text(file, "-") ? "stdin" : path_base(file));
    append_safe(&name, span_first(stem, MAX_OF(span_find(stem, SPAN_LITERAL(".")), 1)));
    buffer_printf(&name, ".%zu.", number);
    append_safe(&name, span_of_string(target));
    buffer_printf(&name, ".%s", extension);
    return name.failed ? NULL : arena_string(arena, span_of(name.data, name.size));
}

static const char *image_file_name(struct arena *arena, const offkit_image *image, size_t number)
{
    static const char *const extensions[] = {
        [OFFKIT_KIND_UNKNOWN] = "bin",   [OFFKIT_KIND_CUBIN] = "cubin",
        [OFFKIT_KIND_PTX] = "ptx",       [OFFKIT_KIND_LTOIR] = "ltoir",
        [OFFKIT_KIND_AMDGPU] = "hsaco",  [OFFKIT_KIND_ELF] = "elf",
        [OFFKIT_KIND_BITCODE] = "bc",    [OFFKIT_KIND_SPIRV] = "spv",
        [OFFKIT_KIND_FATBIN] = "fatbin", [OFFKIT_KIND_BUNDLE] = "hipfb"};
    const char *target = offkit_image_target(image);
    return file_name(arena, image, number, target ? target : "image", extensions[image->kind]);
}

static offkit_status check_loadable(span bytes, offkit_error *err)
{
    struct identity identity;
    TRY(image_identify(bytes, &identity, err));
    return identity.linked ? OFFKIT_OK : refuse_unlinked(identity.kind, err);
}

static offkit_status write_file(struct folder *folder, size_t index, struct payload payload,
                                offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct rope rope = {.arena = &arena};
    rope_payload(&rope, payload);
    return folder_write(folder, index, &rope, err);
}

offkit_status identify_if_sound(span bytes, struct identity *identity, offkit_error *err)
{
    offkit_status status = image_identify(bytes, identity, NULL);
    NEED(status != OFFKIT_NO_MEMORY);
    if (status)
        *identity = (struct identity){0};
    return OFFKIT_OK;
}

static offkit_status write_image(void *context, size_t task, const offkit_image *image, span bytes,
                                 offkit_error *err)
{
    struct unpacking *unpacking = context;
    size_t position = unpacking->tasks[task].position;
    struct identity identity;
    if (unpacking->must_load) {
        TRY(check_loadable(bytes, err));
    } else {
        TRY(identify_if_sound(bytes, &identity, err));
        unpacking->unpacked[position].is_mislabelled =
            image_check_label(image, &identity, NULL) != OFFKIT_OK;
    }
    return write_file(&unpacking->folder, position, loaded_payload(image, bytes), err);
}

static int compare_tasks(const void *first, const void *second)
{
    const struct task *a = first, *b = second;
    if (a->cost != b->cost)
        return a->cost > b->cost ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

/* The longest streams go first, so that no thread is left alone with one at the end, and no buffer
 * has to grow. The images of a stream stay together, and plain ones in the file's order. */
static offkit_status write_images(struct arena *arena, struct unpacking *unpacking,
                                  offkit_images images, unsigned jobs, offkit_error *err)
{
    struct task *tasks = unpacking->tasks = NEW(arena, struct task, images.count);
    const offkit_image **sorted = NEW(arena, const offkit_image *, images.count);
    NEED(tasks && sorted);
    for (size_t i = 0; i < images.count; i++) {
        const struct payload *payload = &image_of(images.items[i])->payload;
        tasks[i] = (struct task){payload->codec ? payload->stream_size : 0, i};
    }
    qsort(tasks, images.count, sizeof *tasks, compare_tasks);
    for (size_t i = 0; i < images.count; i++)
        sorted[i] = images.items[tasks[i].position];
    return offkit_visit((offkit_images){sorted, images.count}, jobs, write_image, unpacking, err);
}

typedef VEC(const char *) name_list;

/* Images are numbered by their index, unless they come from several files. */
static offkit_status name_images(struct arena *arena, offkit_images images, name_list *names,
                                 struct unpacked *unpacked, offkit_error *err)
{
    bool ascending = true;
    for (size_t i = 1; i < images.count; i++)
        ascending &= images.items[i - 1]->index < images.items[i]->index;
    for (size_t i = 0; i < images.count; i++) {
        unpacked[i].file =
            image_file_name(arena, images.items[i], ascending ? images.items[i]->index : i);
        NEED(unpacked[i].file && PUSH(arena, names, unpacked[i].file));
    }
    return OFFKIT_OK;
}

/* A bundle in object form can only be rebuilt around its object, so that is written too. */
static offkit_status name_hosts(struct arena *arena, offkit_images images, name_list *names,
                                struct unpacked *unpacked, offkit_error *err)
{
    for (size_t i = 0; i < images.count; i++) {
        const offkit_image *image = images.items[i];
        if (container_of(image)->layout.form != FORM_OBJECT)
            continue;
        if (i && images.items[i - 1]->container == image->container &&
            images.items[i - 1]->index < image->index)
            continue;
        NEED((unpacked[i].host_file = file_name(arena, image, i, "host", "o")) &&
             PUSH(arena, names, unpacked[i].host_file));
    }
    return OFFKIT_OK;
}

static offkit_status write_manifest(struct unpacking *unpacking, offkit_images images,
                                    offkit_error *err)
{
    size_t next = images.count;
    for (size_t i = 0; i < images.count; i++) {
        const struct container *container = container_of(images.items[i]);
        if (unpacking->unpacked[i].host_file)
            TRY(write_file(&unpacking->folder, next++,
                           payload_plain(container->input, container->host), err));
    }
    CLEANUP(buffer_free) struct buffer text = {0};
    manifest_print(&text, images, unpacking->unpacked);
    NEED(!text.failed);
    return write_file(&unpacking->folder, next, payload_plain(NULL, span_of(text.data, text.size)),
                      err);
}

static offkit_status write_folder(offkit_images images, const char *path, bool with_manifest,
                                  unsigned jobs, offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(unpacking_free) struct unpacking unpacking = {
        .unpacked = NEW(&arena, struct unpacked, images.count), .must_load = !with_manifest};
    name_list names = {0};
    NEED(unpacking.unpacked);
    TRY(name_images(&arena, images, &names, unpacking.unpacked, err));
    if (with_manifest) {
        TRY(name_hosts(&arena, images, &names, unpacking.unpacked, err));
        NEED(PUSH(&arena, &names, MANIFEST_NAME));
    }
    TRY(folder_open(&unpacking.folder, &arena, path, names.items, names.count, err));
    TRY(write_images(&arena, &unpacking, images, jobs, err));
    if (with_manifest)
        TRY(write_manifest(&unpacking, images, err));
    return folder_commit(&unpacking.folder, err);
}

offkit_status offkit_unpack(offkit_images images, const char *folder, unsigned jobs,
                            offkit_error *err)
{
    if (!images.count)
        return failure(err, OFFKIT_NO_MATCH, "there are no images to write");
    return write_folder(images, folder, true, jobs, err);
}

/* The blobs live as long as the arena. */
static offkit_status choose_blobs(struct arena *arena, offkit_images images,
                                  offkit_selector *selector, offkit_images *blobs,
                                  offkit_error *err)
{
    selector->size = sizeof *selector;
    selector->loadable = true;
    TRY(images_flatten(arena, images, &images, err));
    TRY(offkit_select(images, selector, blobs, err));
    NEED(arena_defer(arena, free, (void *)blobs->items));
    if (blobs->count)
        return OFFKIT_OK;
    return failure(err, OFFKIT_NO_MATCH, "%s%sno image matches%s%s",
                   images.count ? images.items[0]->container->file : "", images.count ? ": " : "",
                   selector->gpu ? " for " : "", selector->gpu ? selector->gpu : "");
}

offkit_status offkit_extract(offkit_images images, const offkit_selector *given,
                             offkit_output *output, offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    offkit_selector selector;
    offkit_images blobs;
    TRY(READ_OPTIONS(&selector, given, err));
    TRY(choose_blobs(&arena, images, &selector, &blobs, err));
    const offkit_image *image = blobs.items[0];
    if (blobs.count > 1)
        return invalid(
            err,
            "%s: %zu images qualify; choose one with %s--kernel or --index, or give a folder to write them all",
            image->container->file, blobs.count, selector.gpu ? "" : "--gpu, ");
    span bytes;
    struct rope rope = {.arena = &arena};
    TRY(image_load(&arena, image, &bytes, err));
    TRY_IMAGE(check_loadable(bytes, err), image);
    TRY(images_check_unchanged(blobs, err));
    rope_payload(&rope, loaded_payload(image, bytes));
    return output_rope(output, &rope, err);
}

offkit_status offkit_extract_all(offkit_images images, const offkit_selector *given,
                                 const char *folder, offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    offkit_selector selector;
    offkit_images blobs;
    TRY(READ_OPTIONS(&selector, given, err));
    TRY(choose_blobs(&arena, images, &selector, &blobs, err));
    return write_folder(blobs, folder, false, selector.jobs, err);
}
