#include "register/tables.h"

#include "support/text.h"

static bool is_file(const offkit_output *output)
{
    return output && output->path && !same_text(output->path, "-") &&
           !starts_with(output->path, "/dev/std");
}

/* "k.o" gives "k_". */
static const char *default_prefix(struct arena *arena, const offkit_output *output,
                                  const offkit_output *header)
{
    const char *name = is_file(output)   ? path_base(output->path)
                       : is_file(header) ? path_base(header->path)
                                         : "";
    const char *dot = strrchr(name, '.');
    const char *stem =
        arena_string(arena, span_of(name, dot ? (size_t)(dot - name) : strlen(name)));
    CLEANUP(buffer_free) struct buffer word = {0};
    append_identifier(&word, stem ? stem : "");
    const char *text = buffer_string(&word);
    return stem && !word.failed ? arena_printf(arena, "%s%s_",
                                               !*text                  ? "k"
                                               : is_plain_symbol(text) ? ""
                                                                       : "k_",
                                               text)
                                : NULL;
}

/* Neither file need exist yet. */
static bool is_same_place(const char *a, const char *b)
{
    if (!a || !b || !same_text(path_base(a), path_base(b)))
        return false;
    CLEANUP(free_string) char *first = parent_folder(a);
    CLEANUP(free_string) char *second = parent_folder(b);
    struct stat one, other;
    return !first || !second ||
           (!stat(first, &one) && !stat(second, &other) && one.st_dev == other.st_dev &&
            one.st_ino == other.st_ino);
}

static offkit_status complete_options(struct plan *plan, const offkit_output *output,
                                      offkit_error *err)
{
    offkit_wrap_options *options = &plan->options;
    if (!options->prefix)
        NEED(options->prefix = default_prefix(plan->arena, output, options->header));
    if (*options->prefix && (!is_plain_symbol(options->prefix) || strpbrk(options->prefix, ".$")))
        return invalid(err, "the prefix '%s' cannot begin a C identifier", options->prefix);
    if (!options->host && !options->emit_c)
        options->host = NATIVE_TRIPLE;
    if (options->header && is_same_place(output->path, options->header->path))
        return invalid(err, "%s: the object and the header cannot be the same file", output->path);
    return compression_check_level(options->compression.codec, options->compression.level, err);
}

static offkit_status write_code(struct tables *tables, struct output *out, offkit_error *err)
{
    struct rope rope = {.arena = tables->plan->arena};
    if (tables->plan->options.emit_c)
        return emit_c(tables, out, err);
    TRY(emit_object(tables, &rope, err));
    return output_write(out, &rope, err);
}

static offkit_status write_header(const struct tables *tables, struct output *out,
                                  offkit_error *err)
{
    struct rope rope = {.arena = tables->plan->arena};
    struct buffer text = {0};
    emit_header(tables, &text);
    rope_adopt(&rope, &text);
    TRY(output_write(out, &rope, err));
    return output_prepare(out, err);
}

offkit_status offkit_wrap(offkit_images images, const offkit_wrap_options *options,
                          offkit_output *output, offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(output_discard) struct output code = {0};
    CLEANUP(output_discard) struct output header = {0};
    struct plan plan = {&arena};
    struct tables tables;
    TRY(READ_OPTIONS(&plan.options, options, err));
    TRY(complete_options(&plan, output, err));
    TRY(plan_make(&plan, images, err));
    if (plan.runtimes & 1U << OFFKIT_RUNTIME_OPENMP)
        TRY(layout_check_codec(OFFKIT_FORMAT_OFFLOAD, plan.options.compression.codec, err));
    TRY(plan_suit_libomptarget(&plan, err));
    TRY(tables_build(&plan, &tables, err));

    /* Neither file appears until both are written. */
    TRY(output_open(&code, output, err));
    if (plan.options.header)
        TRY(output_open(&header, plan.options.header, err));
    TRY(write_code(&tables, &code, err));
    if (plan.options.header)
        TRY(write_header(&tables, &header, err));
    TRY(output_commit(&code, err));
    return plan.options.header ? output_commit(&header, err) : OFFKIT_OK;
}
