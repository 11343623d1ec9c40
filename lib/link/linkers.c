/* The command lines that turn a target's objects into an image. */
#include "link/link.h"

#include "base/output.h"
#include "support/text.h"

#include <ctype.h>

/* A new path. Names from input end up in it, for the sake of the linker's messages. */
static const char *scratch_path(struct job *job, const char *name, const char *extension)
{
    char *tail = arena_printf(&job->arena, "%.60s.%zu.%.60s", job->name, job->file_count++, name);
    for (char *c = tail; c && *c; c++)
        *c = isalnum((unsigned char)*c) || strchr("._+-", *c) ? *c : '_';
    return tail ? arena_printf(&job->arena, "%s%zu.%s%s", job->link->scratch, job->index, tail,
                               ends_with(tail, extension) ? "" : extension)
                : NULL;
}

static offkit_status write_object(struct job *job, const struct object_file *object,
                                  const char **path, offkit_error *err)
{
    offkit_kind kind = image_kind(object->bytes);
    struct rope rope = {.arena = &job->arena};
    rope_add(&rope, kind == OFFKIT_KIND_PTX ? span_trim_zeros(object->bytes) : object->bytes);
    NEED(*path = scratch_path(job, object->name,
                              kind == OFFKIT_KIND_PTX     ? ".ptx"
                              : kind == OFFKIT_KIND_CUBIN ? ".cubin"
                                                          : ".o"));
    return output_rope(&(offkit_output){*path}, &rope, err);
}

offkit_status add_objects(struct job *job, object_list objects, string_list *command,
                          offkit_error *err)
{
    FOR_EACH (object, objects) {
        const char *path;
        TRY(write_object(job, object, &path, err));
        add_words(job, command, path, NULL);
    }
    return OFFKIT_OK;
}

offkit_status run_for_output(struct job *job, string_list command, const char *extension,
                             span *result, offkit_error *err)
{
    const char *path = scratch_path(job, "out", extension);
    const struct input *output;
    NEED(path);
    add_words(job, &command, "-o", path, NULL);
    TRY(run_program(job, command, err));
    TRY(input_open(&job->arena, path, &output, err));
    *result = output->bytes;
    return OFFKIT_OK;
}

static offkit_status link_amdgpu(struct job *job, object_list objects, offkit_error *err)
{
    string_list command = {0};
    TRY(find_program(job, "ld.lld", &command, err));
    add_words(job, &command, "-shared", "--no-undefined", "--no-demangle", NULL);
    TRY(add_objects(job, objects, &command, err));
    add_arguments(job, OFFKIT_TOOL_LINKER, NULL, &command);
    return run_for_output(job, command, ".hsaco", &job->image, err);
}

static offkit_status assemble_ptx(struct job *job, struct object_file *object, offkit_error *err)
{
    const offkit_link_options *options = &job->link->options;
    char level[] = {'-', 'O', isdigit(options->optimization) ? options->optimization : '2', 0};
    string_list command = {0};
    TRY(find_program(job, "ptxas", &command, err));
    add_words(job, &command, "-c", "--gpu-name", job->target.arch, NULL);
    /* ptxas refuses to optimise code whose .target asks for full debug information. */
    if (span_find(span_first(object->bytes, KIB), SPAN_LITERAL(", debug")) <
        MIN_OF(object->bytes.size, KIB))
        add_words(job, &command, "-g", NULL);
    else
        add_words(job, &command, level, options->debug ? "-lineinfo" : NULL, NULL);
    TRY(add_objects(job, (object_list){object, 1}, &command, err));
    add_arguments(job, OFFKIT_TOOL_PTXAS, NULL, &command);
    return run_for_output(job, command, ".cubin", &object->bytes, err);
}

static offkit_status link_nvptx(struct job *job, object_list objects, offkit_error *err)
{
    string_list command = {0};
    FOR_EACH (object, objects) {
        if (image_kind(object->bytes) == OFFKIT_KIND_PTX)
            TRY(assemble_ptx(job, object, err));
    }
    TRY(find_program(job, "nvlink", &command, err));
    add_words(job, &command, "-arch", job->target.arch, job->link->options.debug ? "-g" : NULL,
              NULL);
    TRY(add_objects(job, objects, &command, err));
    add_arguments(job, OFFKIT_TOOL_LINKER, NULL, &command);
    return run_for_output(job, command, ".cubin", &job->image, err);
}

offkit_status link_objects(struct job *job, object_list objects, offkit_error *err)
{
    switch (job->target.device) {
    case DEVICE_NVPTX: return link_nvptx(job, objects, err);
    case DEVICE_AMDGPU: return link_amdgpu(job, objects, err);
    default: return link_cpu(job, objects, err);
    }
}
