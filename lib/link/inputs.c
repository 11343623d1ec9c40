/* From a linker's operands to parts. */
#include "link/link.h"

#include "host/archive.h"
#include "image/reader.h"
#include "support/text.h"

#include <unistd.h>

static const char *under_sysroot(struct link *link, const char *path)
{
    const char *root = link->options.sysroot;
    return arena_printf(&link->arena, "%s%s", root ? root : "", path);
}

offkit_status add_library_path(struct link *link, const char *folder, offkit_error *err)
{
    folder = folder && *folder == '=' ? under_sysroot(link, folder + 1) : folder;
    NEED(folder && PUSH(&link->arena, &link->library_paths, folder));
    return OFFKIT_OK;
}

/* After the caller's come the folders that GNU ld searches unasked. */
offkit_status add_library_paths(struct link *link, offkit_error *err)
{
    static const char *const usual[] = {"/usr/local/lib", "/lib", "/usr/lib"};
    struct arena *arena = &link->arena;
    const char *host = link->options.host ? link->options.host : NATIVE_TRIPLE;
    const char *multiarch = arena_printf(arena, "/%.*s-linux-gnu", (int)strcspn(host, "-"), host);
    const char *const endings[] = {multiarch, "64", ""};
    NEED(multiarch);
    FOR_EACH (given, link->options.library_paths)
        TRY(add_library_path(link, *given, err));
    for (size_t i = 0; i < COUNT_OF(endings) * COUNT_OF(usual); i++) {
        const char *path =
            arena_printf(arena, "%s%s", usual[i % COUNT_OF(usual)], endings[i / COUNT_OF(usual)]);
        NEED(path && PUSH(arena, &link->library_paths, under_sysroot(link, path)));
    }
    NEED(!arena->failed);
    return OFFKIT_OK;
}

const char *existing(const char *path)
{
    return path && access(path, F_OK) == 0 ? path : NULL;
}

static const char *file_in(struct arena *arena, const char *folder, const char *prefix,
                           const char *name, const char *suffix)
{
    return existing(arena_printf(arena, "%s/%s%s%s", folder, prefix, name, suffix));
}

const char *find_in_library_paths(struct arena *arena, const struct link *link, const char *name)
{
    const char *path = NULL;
    FOR_EACH (folder, link->library_paths)
        path = path ? path : file_in(arena, *folder, "", name, "");
    return path;
}

static const char *find_library(struct link *link, const offkit_link_input *input)
{
    struct arena *arena = &link->arena;
    if (input->name[0] == ':')
        return find_in_library_paths(arena, link, input->name + 1);
    /* LLVM installs a device's libraries in a folder named for its triple. */
    const char *own =
        input->triple ? arena_printf(arena, "%s/lib%s.a", input->triple, input->name) : NULL;
    const char *path = own ? find_in_library_paths(arena, link, own) : NULL;
    FOR_EACH (folder, link->library_paths) {
        path =
            path || input->static_only ? path : file_in(arena, *folder, "lib", input->name, ".so");
        path = path ? path : file_in(arena, *folder, "lib", input->name, ".a");
    }
    return path;
}

offkit_status add_root(struct link *link, span name, offkit_error *err)
{
    NEED(PUSH(&link->arena, &link->roots.symbols, (struct linkage){name, BINDING_NEEDED}));
    return OFFKIT_OK;
}

static offkit_status add_part(struct link *link, const offkit_link_input *origin,
                              const char *member, span bytes, offkit_error *err)
{
    struct arena *arena = &link->arena;
    struct part *part = NEW(arena, struct part, 1);
    const char *place = member ? arena_printf(arena, "%s(%s)", origin->name, member) : origin->name;
    NEED(part && place && PUSH(arena, &link->parts, part));
    *part = (struct part){
        .host = {.place = place, .position = link->positions},
        .name = path_base(member ? member : origin->name),
        .bytes = bytes,
        .origin = *origin,
        .is_lazy = !origin->whole_archive &&
                   (member || origin->lazy || origin->role == OFFKIT_LINK_DEVICE_LIBRARY),
    };
    return OFFKIT_OK;
}

/* The library's parts are the last ones. */
static offkit_status add_library(struct link *link, const offkit_link_input *origin,
                                 struct host_library library, offkit_error *err)
{
    library.path = origin->name;
    library.end_part = link->parts.count;
    NEED(origin->bytes.data || !span_starts_with(library.sample, ELF_MAGIC) ||
         PUSH(&link->arena, &link->libraries, library));
    return OFFKIT_OK;
}

static offkit_status add_archive(struct link *link, const offkit_link_input *origin,
                                 const struct input *file, offkit_error *err)
{
    struct archive archive = archive_open(file->bytes);
    struct host_library library = {.is_archive = true, .first_part = link->parts.count};
    while (archive_has_more(&archive)) {
        struct archive_member found;
        TRY(archive_next(&archive, &found, err));
        if (found.is_index)
            continue;
        const char *name = arena_string(&link->arena, found.name);
        const struct input *holder = file;
        span bytes = found.bytes;
        NEED(name);
        if (archive.is_thin)
            TRY(archive_load_thin(&link->arena, &found, &name, &holder, &bytes, err));
        TRY(add_part(link, origin, name, bytes, err));
        library.sample = span_starts_with(library.sample, ELF_MAGIC) ? library.sample : bytes;
    }
    return add_library(link, origin, library, err);
}

static bool is_text(span bytes)
{
    return span_find(bytes, span_of("", 1)) == bytes.size;
}

static offkit_status add_file(struct link *link, const offkit_link_input *input,
                              const struct input *file, unsigned depth, offkit_error *err)
{
    span bytes = file->bytes;
    struct identity identity;
    link->positions++;
    if (archive_is(bytes)) {
        TRY_AT(add_archive(link, input, file, err), "%s", input->name);
        return OFFKIT_OK;
    }
    if (image_kind(bytes) == OFFKIT_KIND_UNKNOWN && !container_format_of(bytes) && is_text(bytes))
        return add_script(link, *input, bytes, depth, err);
    struct host_library library = {.sample = bytes, .first_part = link->parts.count};
    TRY(add_part(link, input, NULL, bytes, err));
    bool is_shared = image_kind(bytes) == OFFKIT_KIND_ELF &&
                     !image_identify(bytes, &identity, NULL) && identity.linked;
    return is_shared ? add_library(link, input, library, err) : OFFKIT_OK;
}

offkit_status add_input(struct link *link, offkit_link_input input, unsigned depth,
                        offkit_error *err)
{
    const struct input *file;
    input.name = input.name ? input.name : "memory";
    if (input.search) {
        const char *path = find_library(link, &input);
        NEED(!link->arena.failed);
        if (!path)
            return invalid(err, "cannot find -l%s; give its folder with -L", input.name);
        input.name = path;
    }
    if (input.bytes.data)
        NEED(file = input_of_memory(&link->arena, input.name, input.bytes));
    else
        TRY(input_open(&link->arena, input.name, &file, err));
    if (file->on_disk && file->status.st_ino == link->output.st_ino &&
        file->status.st_dev == link->output.st_dev)
        return invalid(err, "%s: is an input too, and would be lost; choose another output",
                       input.name);
    return add_file(link, &input, file, depth, err);
}
