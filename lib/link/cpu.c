/* Linking device code for a CPU into a shared object, against the libraries of the host's link. */
#include "link/link.h"

#include "image/reader.h"
#include "module/paths.h"
#include "support/text.h"

/* There can be only one in a process, so an image must use the program's. */
static bool is_sanitizer(const struct host_library *library)
{
    const char *name = path_base(library->path);
    return starts_with(name, "libclang_rt.") && strstr(name, "san") && !strstr(name, "asan_static");
}

static bool has_sanitizer(const struct link *link)
{
    FOR_EACH (library, link->libraries) {
        if (is_sanitizer(library))
            return true;
    }
    return false;
}

static bool is_for_target(const struct job *job, const struct host_library *library)
{
    struct identity identity;
    return !is_sanitizer(library) && !image_identify(library->sample, &identity, NULL) &&
           !triple_contradicts(job->target.triple, identity.triple);
}

static bool linker_defines(span name)
{
    return span_equal(name, SPAN_LITERAL("_GLOBAL_OFFSET_TABLE_")) ||
           span_equal(name, SPAN_LITERAL("__dso_handle"));
}

/* Counts as defined what this ELF file has and the objects lack, and says if there is any. */
static bool supplies(struct resolver *resolver, span bytes)
{
    struct elf elf;
    struct elf_symbols table;
    bool is_used = false;
    if (open_symbols(bytes, &elf, &table, NULL))
        return true;
    for (size_t i = 1; i < table.count; i++) {
        struct elf_symbol symbol = elf_symbol(&table, i);
        if (symbol.section != SHN_UNDEF && symbol.binding != STB_LOCAL)
            is_used |= resolver_supply(resolver, span_of_string(symbol.name));
    }
    return is_used;
}

static bool lacks_any(const struct resolver *resolver)
{
    FOR_EACH (symbol, resolver->symbols) {
        if (is_unresolved(symbol) && !linker_defines(symbol->name))
            return true;
    }
    return false;
}

static offkit_status enter_objects(struct resolver *resolver, object_list objects,
                                   offkit_error *err)
{
    FOR_EACH (object, objects) {
        struct unit *unit = NEW(resolver->arena, struct unit, 1);
        NEED(unit);
        TRY(read_linkage(resolver->arena, object->bytes, &unit->symbols, err));
        TRY(resolver_add(resolver, unit, false, err));
    }
    return OFFKIT_OK;
}

/* Most of a small link's time would go into reading libraries that it does not use. If shared
 * libraries supply all that the objects lack, adds just those; weak references can wait for the
 * dynamic loader. An archive's member may need anything, so that case is left to the linker. */
static bool add_only_used(struct job *job, struct resolver *resolver, string_list *command)
{
    size_t before = command->count;
    bool uses_archive = false;
    FOR_EACH (library, job->link->libraries) {
        if (uses_archive || !lacks_any(resolver) || !is_for_target(job, library))
            continue;
        bool is_used = false;
        for (size_t i = library->first_part; i < library->end_part; i++)
            is_used |= supplies(resolver, job->link->parts.items[i]->bytes);
        add_words(job, command, is_used ? library->path : NULL, NULL);
        uses_archive = is_used && library->is_archive;
    }
    bool is_complete = !uses_archive && !lacks_any(resolver);
    command->count = is_complete ? command->count : before;
    return is_complete;
}

/* A library or start file from the library folders, if it is there. */
static void add_if_found(struct job *job, const char *name, string_list *command)
{
    add_words(job, command, find_in_library_paths(&job->arena, job->link, name), NULL);
}

/* A program that offloads has libomp loaded, whether or not this link was told of it. */
static void add_libomp(struct job *job, string_list *command)
{
    const char *path = find_in_library_paths(&job->arena, job->link, "libomp.so");
    if (!path && !triple_contradicts(job->target.triple, NATIVE_TRIPLE))
        path = existing(LLVM_LIBDIR "/libomp.so");
    add_words(job, command,
              path ? path : find_in_library_paths(&job->arena, job->link, "libomp.so.5"), NULL);
}

static offkit_status add_libraries(struct job *job, object_list objects, bool is_native,
                                   bool has_arguments, string_list *command, offkit_error *err)
{
    struct resolver resolver = {&job->arena};
    TRY(enter_objects(&resolver, objects, err));
    if (!has_arguments && add_only_used(job, &resolver, command))
        return OFFKIT_OK;
    FOR_EACH (library, job->link->libraries)
        add_words(job, command, is_for_target(job, library) ? library->path : NULL, NULL);
    if (!is_native || job->link->options.no_default_libraries)
        return OFFKIT_OK;
    FOR_EACH (folder, job->link->library_paths)
        add_words(job, command, "-L", *folder, NULL);
    if (job_needs(job, "__kmpc_") || job_needs(job, "omp_"))
        add_libomp(job, command);
    add_words(job, command, "-lm", "-lc", NULL);
    add_if_found(job, "libgcc.a", command);
    return OFFKIT_OK;
}

/* NULL for the compiler's driver, which knows the start files itself. */
static const char *choose_linker(const struct job *job, bool is_native)
{
    if (job->link->options.cpu_linker && is_native)
        return job->link->options.cpu_linker;
    return triple_contradicts(job->target.triple, NATIVE_TRIPLE) ? "ld.lld" : NULL;
}

/* -Bsymbolic keeps the device's variables apart from the host's of the same names. */
offkit_status link_cpu(struct job *job, object_list objects, offkit_error *err)
{
    static const char *const flags[] = {"-Bsymbolic",     "--no-demangle", "--as-needed",
                                        "--eh-frame-hdr", "--build-id",    "--no-undefined"};
    size_t flag_count = COUNT_OF(flags) - has_sanitizer(job->link);
    const offkit_link_options *options = &job->link->options;
    bool is_native =
        !triple_contradicts(job->target.triple, options->host ? options->host : NATIVE_TRIPLE);
    const char *linker = choose_linker(job, is_native), *before = linker ? NULL : "-Xlinker";
    string_list command = {0};
    TRY(find_program(job, linker ? linker : "cc", &command, err));
    add_words(job, &command, "-shared", NULL);
    if (options->sysroot)
        add_words(job, &command, arena_printf(&job->arena, "--sysroot=%s", options->sysroot), NULL);
    for (size_t i = 0; i < flag_count; i++) {
        add_words(job, &command, before, NULL);
        add_words(job, &command, flags[i], NULL);
    }
    if (linker && is_native) {
        add_if_found(job, "crti.o", &command);
        add_if_found(job, "crtbeginS.o", &command);
    }
    TRY(add_objects(job, objects, &command, err));
    size_t count = command.count;
    add_arguments(job, OFFKIT_TOOL_LINKER, before, &command);
    TRY(add_libraries(job, objects, is_native, command.count > count, &command, err));
    if (linker && is_native) {
        add_if_found(job, "crtendS.o", &command);
        add_if_found(job, "crtn.o", &command);
    }
    return run_for_output(job, command, ".so", &job->image, err);
}
