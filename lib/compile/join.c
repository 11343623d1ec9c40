#include "compile/join.h"

#include "base/output.h"
#include "link/link.h"
#include "link/scratch.h"

#include <stdio.h>

static offkit_status run_linker(struct job *job, const char *host, const span *objects,
                                size_t count, const struct input **joined, offkit_error *err)
{
    struct arena *arena = &job->arena;
    string_list command = {0};
    const char *folder, *path;
    TRY(scratch_open(arena, &folder, err));
    TRY(find_program(job, triple_contradicts(host, NATIVE_TRIPLE) ? "ld.lld" : "ld", &command,
                     err));
    for (size_t i = 0; i < count; i++) {
        struct rope rope = {.arena = arena};
        rope_add(&rope, objects[i]);
        NEED(path = arena_printf(arena, "%s%zu.o", folder, i));
        TRY(output_rope(&(offkit_output){path}, &rope, err));
        add_words(job, &command, path, NULL);
    }
    NEED(path = arena_printf(arena, "%sjoined.o", folder));
    add_words(job, &command, "-r", "-o", path, NULL);
    TRY(run_program(job, command, err));
    return input_open(arena, path, joined, err);
}

offkit_status join_objects(struct arena *arena, const offkit_link_options *options,
                           const char *host, const span *objects, size_t count, span *joined,
                           offkit_error *err)
{
    struct link link = {.options = *options};
    struct job job = {.link = &link};
    const struct input *output;
    offkit_status status = run_linker(&job, host, objects, count, &output, err);
    fputs(buffer_string(&job.log), stderr);
    if (!status)
        *joined = span_of(arena_string(arena, output->bytes), output->bytes.size);
    buffer_free(&job.log);
    arena_free(&job.arena);
    NEED(!arena->failed);
    return status;
}
