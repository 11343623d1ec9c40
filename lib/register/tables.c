/* From a plan to the stub's tables. The records here follow those of stub.h, field by field.
 * A failed allocation is left for the arena to remember. */
#include "register/tables.h"

#include "container/bundle.h"
#include "container/fatbin.h"
#include "container/offload.h"
#include "register/runtimes.h"
#include "register/stub.h"

#include <stdlib.h>

#define U16(value) {FIELD_U16, value}
#define U32(value) {FIELD_U32, value}
#define U64(value) {FIELD_U64, value}
#define SIZE(value) {FIELD_SIZE, value}
#define AT(target, index) {FIELD_POINTER, index, target}
#define TO(target) AT(target, 0)
#define ADD_RECORD(tables, datum, ...)                                                             \
    add_record(tables, datum, (const struct field[]){__VA_ARGS__},                                 \
               sizeof((const struct field[]){__VA_ARGS__}) / sizeof(struct field))

/* The most that an entry takes on any host, and the size of a handle or a managed pointer. */
enum { ENTRY_ROOM = 56, HANDLE_SIZE = 8, SHADOW_ALIGNMENT = 16 };
#define NEAR_LIMIT GIB

_Static_assert(STUB_OPENMP == (int)OFFKIT_RUNTIME_OPENMP && STUB_CUDA == (int)OFFKIT_RUNTIME_CUDA &&
                   STUB_HIP == (int)OFFKIT_RUNTIME_HIP,
               "the stub's numbers are the API's");

struct builder {
    struct tables *tables;
    const struct plan *plan;
    struct arena *arena;
    struct buffer names;
    struct map externals;
    struct datum *kept;
    struct datum spare; /* stands in for a datum that could not be allocated */
};

static void builder_free(struct builder *builder)
{
    buffer_free(&builder->names);
}

static struct datum *add_datum(struct builder *builder, enum area area, const char *record_type)
{
    struct datum *datum = NEW(builder->arena, struct datum, 1);
    if (!datum || !PUSH(builder->arena, &builder->tables->data, datum))
        datum = &builder->spare;
    *datum = (struct datum){builder->tables->data.count - 1, area, .alignment = 8,
                            .record_type = record_type, .bytes.arena = builder->arena};
    return datum;
}

static void add_record(struct builder *builder, struct datum *datum, const struct field *fields,
                       size_t count)
{
    datum->record_fields = count;
    for (size_t i = 0; i < count; i++)
        (void)PUSH(builder->arena, &datum->fields, fields[i]);
}

static struct datum *add_bytes(struct builder *builder, span value, uint64_t size,
                               uint32_t alignment)
{
    struct datum *datum = add_datum(builder, value.size ? AREA_STATE : AREA_ZEROS, NULL);
    rope_add(&datum->bytes, span_first(value, size));
    datum->size = size;
    datum->alignment = alignment;
    return datum;
}

/* The offset of a copy of `name` among the names. */
static uint64_t add_name(struct builder *builder, const char *name)
{
    uint64_t offset = builder->names.size;
    buffer_append(&builder->names, name, strlen(name) + 1);
    return offset;
}

static struct datum *add_name_list(struct builder *builder, const char *const *names)
{
    struct datum *list = add_datum(builder, AREA_STATE, "char *");
    for (; *names; names++) {
        uint64_t name = add_name(builder, *names);
        ADD_RECORD(builder, list, AT(builder->tables->names, name));
    }
    ADD_RECORD(builder, list, TO(NULL));
    return list;
}

static struct datum *external(struct builder *builder, const char *symbol)
{
    size_t *number =
        symbol ? map_at(builder->arena, &builder->externals, span_of_string(symbol)) : NULL;
    if (number && *number != MAP_MISSING && !builder->arena->failed)
        return builder->tables->data.items[*number];
    struct datum *datum = add_datum(builder, AREA_EXTERNAL, NULL);
    datum->symbol = symbol;
    if (number)
        *number = datum->number;
    return datum;
}

static struct datum *function_if(struct builder *builder, bool is_needed, const char *symbol)
{
    struct datum *datum = is_needed ? external(builder, symbol) : NULL;
    if (datum)
        datum->is_function = true;
    return datum;
}

/* A symbol of this program or library that is null if the link does not have it. */
static struct datum *if_linked(struct builder *builder, const char *prefix, const char *name)
{
    struct datum *datum = external(builder, arena_printf(builder->arena, "%s%s", prefix, name));
    datum->is_weak = datum->is_hidden = true;
    return datum;
}

static void add_handle(struct builder *builder, struct handle *handle)
{
    const offkit_symbol *symbol = handle->subject->symbol;
    bool is_shadow = handle->kind != OFFKIT_ENTRY_KERNEL && handle->kind != OFFKIT_ENTRY_MANAGED;
    handle->datum = add_bytes(builder, (span){0}, is_shadow ? symbol->size : HANDLE_SIZE,
                              is_shadow ? SHADOW_ALIGNMENT : HANDLE_SIZE);
    handle->datum->symbol = handle->name;
    builder->tables->has_managed |= handle->kind == OFFKIT_ENTRY_MANAGED;
}

static bool has_old_entries(const struct plan *plan, offkit_runtime runtime)
{
    return runtime == OFFKIT_RUNTIME_OPENMP && plan->options.llvm < FIRST_LLVM_WITH_NEW_ENTRIES;
}

static void add_entry(struct builder *builder, struct datum *table, offkit_runtime runtime,
                      const struct planned_entry *entry)
{
    const offkit_symbol *symbol = entry->symbol;
    struct datum *address = entry->handle        ? entry->handle->datum
                            : entry->host_symbol ? external(builder, entry->host_symbol)
                                                 : NULL;
    struct datum *pointer = NULL;
    if (entry->kind == OFFKIT_ENTRY_INDIRECT && entry->host_symbol && address)
        address->is_function = true;
    if (entry->kind == OFFKIT_ENTRY_MANAGED) {
        /* HIP copies the first value from the host; CUDART takes it from the image. */
        pointer = address;
        if (runtime == OFFKIT_RUNTIME_HIP)
            address = add_bytes(builder, span_trim_zeros(symbol->contents), symbol->size,
                                SHADOW_ALIGNMENT);
    }
    uint64_t name = add_name(builder, symbol->name),
             size = entry->kind == OFFKIT_ENTRY_KERNEL ? 0 : symbol->size;
    const struct datum *names = builder->tables->names;
    if (has_old_entries(builder->plan, runtime))
        ADD_RECORD(builder, table, TO(address), AT(names, name), SIZE(size), U32(entry->flags),
                   U32(entry->data));
    else
        ADD_RECORD(builder, table, U64(0), U16(1),
                   U16(offload_runtime_number(runtime, builder->plan->options.llvm)),
                   U32(entry->flags), TO(address), AT(names, name), U64(size), U64(entry->data),
                   TO(pointer));
}

/* A module's entries, or room for them and the names that they are chosen by. */
struct entry_table {
    struct datum *entries;
    uint64_t count;
    struct datum *names, *is_bound;
};

static struct entry_table add_own_entries(struct builder *builder, const struct module *module)
{
    static const offkit_symbol no_symbol = {.name = ""};
    uint32_t requirements =
        module->runtime == OFFKIT_RUNTIME_OPENMP ? builder->plan->options.requirements : 0;
    struct entry_table table = {.count = module->entries.count + (requirements != 0)};
    if (table.count)
        table.entries =
            add_datum(builder, AREA_ENTRIES,
                      has_old_entries(builder->plan, module->runtime) ? "struct stub_old_entry"
                                                                      : "struct stub_entry");
    FOR_EACH (entry, module->entries)
        add_entry(builder, table.entries, module->runtime, entry);
    /* Last, because libomptarget takes a table that begins with a null for one in the new layout.
     */
    if (requirements)
        add_entry(builder, table.entries, module->runtime,
                  &(struct planned_entry){&no_symbol, OFFKIT_ENTRY_REQUIRES, STUB_REQUIRES,
                                          requirements});
    return table;
}

/* lld collects a section that only its bounds refer to. Compilers name each entry, though, and a
 * reference to that name keeps it. */
static void keep_host_entry(struct builder *builder, const char *name)
{
    if (!builder->kept)
        builder->kept = add_datum(builder, AREA_STATE, "void *");
    struct datum *entry =
        !*name || is_plain_symbol(name) ? if_linked(builder, ".offloading.entry.", name) : NULL;
    ADD_RECORD(builder, builder->kept, TO(entry));
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static struct entry_table add_room_for_entries(struct builder *builder, const struct module *module)
{
    size_t count = module->entries.count;
    const char **names = NEW(builder->arena, const char *, count + 1);
    if (!names)
        return (struct entry_table){0};
    for (size_t i = 0; i < count; i++)
        keep_host_entry(builder, names[i] = module->entries.items[i].symbol->name);
    keep_host_entry(builder, ".requires");
    keep_host_entry(builder, "");
    qsort((void *)names, count, sizeof *names, compare_names);
    struct entry_table table = {add_bytes(builder, (span){0}, (count + 1) * ENTRY_ROOM, 8)};
    table.names = add_name_list(builder, names);
    table.is_bound = add_bytes(builder, (span){0}, count + 1, 1);
    return table;
}

static offkit_status module_images(struct arena *arena, const struct module *module,
                                   offkit_images *images, offkit_error *err)
{
    const offkit_image **items = NEW(arena, const offkit_image *, module->sources.count);
    NEED(items);
    for (size_t i = 0; i < module->sources.count; i++)
        items[i] = source_image(module->sources.items[i]);
    *images = (offkit_images){items, module->sources.count};
    return OFFKIT_OK;
}

/* Each image gets a container to itself, since version 2 would not keep the later ones aligned. */
static offkit_status add_descriptor(struct builder *builder, offkit_images images,
                                    struct entry_table table, struct datum **descriptor,
                                    struct datum **unpacked_sizes, offkit_error *err)
{
    const offkit_wrap_options *options = &builder->plan->options;
    struct layout layout = {OFFKIT_FORMAT_OFFLOAD, .llvm = options->llvm,
                            .compression = options->compression, .jobs = options->jobs};
    struct datum *stored = add_datum(builder, AREA_OPENMP_IMAGES, NULL);
    struct datum *list = add_datum(builder, AREA_STATE, "struct stub_image");
    *unpacked_sizes = layout.compression.codec ? add_datum(builder, AREA_STATE, "stub_size") : NULL;
    FOR_EACH (image, images) {
        struct stored_at at = {0};
        TRY(offload_write(&layout, (offkit_images){image, 1}, &stored->bytes, &at, err));
        ADD_RECORD(builder, list, AT(stored, at.offset), AT(stored, at.offset + at.size),
                   TO(table.entries), AT(table.entries, table.count));
        if (*unpacked_sizes)
            ADD_RECORD(builder, *unpacked_sizes, SIZE((*image)->size));
    }
    *descriptor = add_datum(builder, AREA_STATE, "struct stub_descriptor");
    ADD_RECORD(builder, *descriptor, U32(images.count), TO(list), TO(table.entries),
               AT(table.entries, table.count));
    return OFFKIT_OK;
}

static offkit_status add_wrapper(struct builder *builder, offkit_runtime runtime,
                                 offkit_images images, struct datum **wrapper, offkit_error *err)
{
    const offkit_wrap_options *wrap = &builder->plan->options;
    bool is_hip = runtime == OFFKIT_RUNTIME_HIP;
    offkit_pack_options options = {.format = is_hip ? OFFKIT_FORMAT_BUNDLE : OFFKIT_FORMAT_FATBIN,
                                   .compression = wrap->compression,
                                   .jobs = wrap->jobs,
                                   .host = wrap->host};
    struct datum *container = add_datum(builder, is_hip ? AREA_HIP_IMAGES : AREA_CUDA_IMAGES, NULL);
    struct layout layout;
    container->alignment = is_hip ? HIP_ALIGNMENT : 8;
    TRY(container_plan(builder->arena, &options, images, &layout, &images, err));
    TRY(container_write(&layout, images, &container->bytes, err));
    *wrapper =
        add_datum(builder, is_hip ? AREA_HIP_WRAPPERS : AREA_CUDA_WRAPPERS, "struct stub_wrapper");
    ADD_RECORD(builder, *wrapper, U32(is_hip ? BUNDLE_WRAPPER_MAGIC : FATBIN_WRAPPER_MAGIC), U32(1),
               TO(container), TO(NULL));
    return OFFKIT_OK;
}

struct value_table {
    struct datum *values;
    size_t count;
    struct map
        *indexes; /* for each image, from a name with a value to its place among the symbols */
};

static offkit_status index_values(struct arena *arena, const struct source *source,
                                  struct map *index, offkit_error *err)
{
    for (size_t i = 0; i < source->symbols.count; i++) {
        const offkit_symbol *symbol = source->symbols.items[i];
        span value = symbol->contents;
        if (symbol->kind != OFFKIT_SYMBOL_VARIABLE || !value.size ||
            !span_holds(source->bytes, span_offset(source->bytes, value), value.size))
            continue;
        size_t *place = map_at(arena, index, span_of_string(symbol->name));
        NEED(place);
        *place = MIN_OF(*place, i);
    }
    return OFFKIT_OK;
}

/* Lists where the CPU's images, or else the GPUs', hold an entry's first value. */
static void add_value(struct builder *builder, const struct module *module,
                      const struct planned_entry *entry, bool for_cpu, struct value_table *table)
{
    for (size_t i = 0; i < module->sources.count; i++) {
        const struct source *source = module->sources.items[i];
        size_t place = map_get(&table->indexes[i], span_of_string(entry->symbol->name));
        if (place == MAP_MISSING || (source_image(source)->kind == OFFKIT_KIND_ELF) != for_cpu)
            continue;
        span value = span_first(source->symbols.items[place]->contents, entry->symbol->size);
        if (!table->count++)
            table->values = add_datum(builder, AREA_STATE, "struct stub_value");
        ADD_RECORD(builder, table->values, TO(entry->handle->datum), SIZE(i),
                   SIZE(span_offset(source->bytes, value)), SIZE(value.size));
    }
}

/* A CPU's image is preferred, since it is never pruned. */
static offkit_status add_first_values(struct builder *builder, const struct module *module,
                                      struct value_table *table, offkit_error *err)
{
    NEED(table->indexes = NEW(builder->arena, struct map, module->sources.count));
    for (size_t i = 0; i < module->sources.count; i++)
        TRY(index_values(builder->arena, module->sources.items[i], &table->indexes[i], err));
    FOR_EACH (entry, module->entries) {
        if (!entry->handle || entry->kind != OFFKIT_ENTRY_VARIABLE)
            continue;
        size_t before = table->count;
        add_value(builder, module, entry, true, table);
        if (table->count == before)
            add_value(builder, module, entry, false, table);
    }
    return OFFKIT_OK;
}

static offkit_status add_module(struct builder *builder, struct datum *modules,
                                const struct module *module, offkit_error *err)
{
    bool from_host = builder->plan->options.entries == OFFKIT_ENTRIES_HOST;
    struct entry_table table =
        from_host ? add_room_for_entries(builder, module) : add_own_entries(builder, module);
    struct datum *descriptor, *unpacked_sizes = NULL;
    struct value_table first = {0};
    offkit_images images;
    TRY(module_images(builder->arena, module, &images, err));
    if (module->runtime == OFFKIT_RUNTIME_OPENMP) {
        TRY(add_descriptor(builder, images, table, &descriptor, &unpacked_sizes, err));
        TRY(add_first_values(builder, module, &first, err));
    } else {
        TRY(add_wrapper(builder, module->runtime, images, &descriptor, err));
    }
    ADD_RECORD(builder, modules, TO(descriptor), TO(table.entries), AT(table.entries, table.count),
               TO(table.names), TO(table.is_bound), SIZE(from_host ? module->entries.count : 0),
               TO(unpacked_sizes), TO(first.values), SIZE(first.count), TO(NULL));
    return OFFKIT_OK;
}

static struct datum *add_calls(struct builder *builder, offkit_runtime runtime, bool is_optional)
{
    struct datum *calls = add_datum(builder, AREA_STATE, "stub_function");
    for (const char *const *name = runtime_calls(runtime); *name; name++) {
        struct datum *function = function_if(builder, true, *name);
        function->is_weak = is_optional;
        ADD_RECORD(builder, calls, TO(function));
    }
    return calls;
}

/* Whether any OpenMP image is for the CPU device, or if not `for_cpu`, for a GPU. */
static bool has_openmp_images(const struct plan *plan, bool for_cpu)
{
    FOR_EACH (source, plan->sources) {
        const offkit_image *image = source_image(*source);
        if (image->runtime == OFFKIT_RUNTIME_OPENMP && (image->kind == OFFKIT_KIND_ELF) == for_cpu)
            return true;
    }
    return false;
}

static offkit_status add_runtime(struct builder *builder, struct datum *runtimes,
                                 offkit_runtime runtime, offkit_error *err)
{
    const struct plan *plan = builder->plan;
    struct datum *modules = add_datum(builder, AREA_STATE, "struct stub_module"), *bounds[4] = {0};
    size_t module_count = 0;
    FOR_EACH (module, plan->modules) {
        if ((*module)->runtime != runtime)
            continue;
        TRY(add_module(builder, modules, *module, err));
        module_count++;
    }
    for (size_t i = 0; plan->options.entries == OFFKIT_ENTRIES_HOST && i < COUNT_OF(bounds); i++)
        bounds[i] = if_linked(builder, i % 2 ? "__stop_" : "__start_",
                              i < 2 ? SHARED_ENTRIES_SECTION : runtime_sections[runtime]);
    bool is_optional = plan->options.optional & 1U << runtime;
    struct datum *calls = add_calls(builder, runtime, is_optional);
    struct datum *call_names = is_optional ? add_name_list(builder, runtime_calls(runtime)) : NULL;
    struct datum *libraries =
        is_optional ? add_name_list(builder, runtime_libraries(runtime, plan->options.llvm)) : NULL;
    bool has_cpu_images = runtime == OFFKIT_RUNTIME_OPENMP && has_openmp_images(plan, true);
    /* A driver is gone by the last destructor, and so may be a library that we loaded ourselves. */
    bool leaves_last = has_cpu_images && !has_openmp_images(plan, false) && !is_optional;
    ADD_RECORD(builder, runtimes, U16(runtime), U16(has_old_entries(plan, runtime)),
               U16(has_cpu_images), U16(leaves_last), U16(0),
               U32(runtime == OFFKIT_RUNTIME_OPENMP ? plan->options.requirements : 0), TO(calls),
               TO(call_names), TO(libraries), TO(bounds[0]), TO(bounds[1]), TO(bounds[2]),
               TO(bounds[3]), TO(modules), SIZE(module_count));
    return OFFKIT_OK;
}

static void add_root(struct builder *builder, struct datum *runtimes)
{
    const struct plan *plan = builder->plan;
    bool loads = plan->options.optional & plan->runtimes;
    bool pins = has_openmp_images(plan, true);
    bool inflates =
        plan->options.compression.codec && (plan->runtimes & 1U << OFFKIT_RUNTIME_OPENMP);
    struct datum *dso_handle = external(builder, "__dso_handle");
    dso_handle->is_hidden = true;
    const struct {
        bool is_needed;
        const char *name;
    } functions[] = {{true, "__cxa_atexit"},   {loads || pins, "dlopen"},
                     {loads || pins, "dlsym"}, {inflates, "ZSTD_decompress"},
                     {inflates, "malloc"},     {inflates, "free"},
                     {inflates, "perror"},     {inflates, "abort"}};
    struct field root[4 + COUNT_OF(functions)] = {
        TO(runtimes), SIZE((uint64_t)__builtin_popcount(plan->runtimes)), TO(builder->kept),
        TO(dso_handle)};
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        root[4 + i] =
            (struct field)TO(function_if(builder, functions[i].is_needed, functions[i].name));
    /* Before glibc 2.34 these are in libdl, which a program need not link just for the pinning. */
    if (pins && !loads)
        external(builder, "dlopen")->is_weak = external(builder, "dlsym")->is_weak = true;
    builder->tables->root = add_datum(builder, AREA_STATE, "struct stub_root");
    add_record(builder, builder->tables->root, root, COUNT_OF(root));
}

offkit_status tables_build(const struct plan *plan, struct tables *tables, offkit_error *err)
{
    CLEANUP(builder_free) struct builder builder = {tables, plan, plan->arena};
    *tables = (struct tables){plan};
    tables->names = add_datum(&builder, AREA_NAMES, NULL);
    FOR_EACH (handle, plan->handles)
        add_handle(&builder, *handle);
    struct datum *runtimes = add_datum(&builder, AREA_STATE, "struct stub_runtime");
    for (offkit_runtime runtime = OFFKIT_RUNTIME_OPENMP; runtime <= OFFKIT_RUNTIME_HIP; runtime++)
        if (plan->runtimes & 1U << runtime)
            TRY(add_runtime(&builder, runtimes, runtime, err));
    add_root(&builder, runtimes);
    add_name(&builder, "");
    rope_adopt(&tables->names->bytes, &builder.names);
    NEED(!plan->arena->failed);

    uint64_t images_size = 0;
    FOR_EACH (datum, tables->data) {
        (*datum)->size = MAX_OF((*datum)->size, (*datum)->bytes.size);
        images_size += (*datum)->area >= AREA_OPENMP_IMAGES ? (*datum)->size : 0;
    }
    tables->is_far = plan->options.far || images_size > NEAR_LIMIT;
    return OFFKIT_OK;
}
