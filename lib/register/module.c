/* Registering from a running process: the tables are laid out in memory, and the stub is run. */
#include "register/module.h"

#include "register/runtimes.h"
#include "register/stub_code.h"
#include "support/text.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { AREA_ALIGNMENT = 4096 };

struct module_symbol {
    const char *name;
    void *address;
    bool is_managed, is_ambiguous;
};

pthread_rwlock_t registration_lock = PTHREAD_RWLOCK_INITIALIZER;

offkit_status module_function(const offkit_module *module, const char *name,
                              stub_function *function, offkit_error *err)
{
    void *address = dlsym(module->library, name);
    memcpy((void *)function, (void *)&address, sizeof address);
    return address ? OFFKIT_OK
                   : failure(err, OFFKIT_ABSENT, "the %s runtime's library has no %s",
                             offkit_runtime_name(module->runtime), name);
}

/* The file that already gives this process the runtime, or NULL. */
static const char *loaded_library(offkit_runtime runtime)
{
    Dl_info found;
    void *function = dlsym(RTLD_DEFAULT, runtime_calls(runtime)[STUB_REGISTER]);
    return function && dladdr(function, &found) ? found.dli_fname : NULL;
}

/* Images and host code that are loaded later find the runtime's functions in the global scope. */
static void *open_library(const char *name, int flags)
{
    return dlopen(name, RTLD_NOW | RTLD_GLOBAL | RTLD_NODELETE | flags);
}

static void *search_library(offkit_runtime runtime, unsigned llvm, int flags)
{
    bool tries_each = runtime == OFFKIT_RUNTIME_OPENMP && !llvm;
    for (unsigned release = llvm ? llvm : NEWEST_LLVM; release >= OLDEST_LIBOMPTARGET;
         release = tries_each ? release - 1 : 0) {
        for (const char *const *name = runtime_libraries(runtime, release); *name; name++) {
            void *library = open_library(*name, flags);
            if (library)
                return library;
        }
    }
    return NULL;
}

static offkit_status load_runtime(offkit_module *module, const offkit_module_options *options,
                                  offkit_error *err)
{
    offkit_runtime runtime = module->runtime;
    const char *name = options->library ? options->library : loaded_library(runtime);
    module->library =
        name ? open_library(name, 0) : search_library(runtime, options->llvm, RTLD_NOLOAD);
    if (!name && !module->library)
        module->library = search_library(runtime, options->llvm, 0);
    if (module->library)
        return OFFKIT_OK;
    const char *cause = dlerror();
    return failure(
        err, OFFKIT_ABSENT,
        "cannot load the %s runtime (%s); install it, or give its path as the library option or in LD_LIBRARY_PATH",
        offkit_runtime_name(runtime), cause ? cause : "not found");
}

/* libomptarget has no call that tells its release, and crashes on a newer one's entries. */
static unsigned release_of(const offkit_module *module)
{
    Dl_info found;
    void *function = dlsym(module->library, runtime_calls(module->runtime)[STUB_REGISTER]);
    CLEANUP(free_string) char *path =
        function && dladdr(function, &found) ? realpath(found.dli_fname, NULL) : NULL;
    const char *version = path ? strstr(path_base(path), ".so.") : NULL;
    return version ? (unsigned)strtoul(version + strlen(".so."), NULL, 10) : DEFAULT_LLVM;
}

static uint64_t address_of(void *areas, uint64_t offset, const struct datum *target,
                           uint64_t addend)
{
    (void)offset;
    return target->area == AREA_EXTERNAL
               ? 0
               : (uintptr_t)(((uint8_t **)areas)[target->area] + target->offset + addend);
}

static offkit_status copy_bytes(void *cursor, const struct input *source, span bytes,
                                offkit_error *err)
{
    (void)source, (void)err;
    *(uint8_t **)cursor = mempcpy(*(uint8_t **)cursor, bytes.data, bytes.size);
    return OFFKIT_OK;
}

static offkit_status materialize(offkit_module *module, struct tables *tables, offkit_error *err)
{
    static const struct abi abi = {sizeof(void *), _Alignof(uint64_t),
                                   __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__};
    uint8_t *areas[AREA_COUNT];
    tables_place(tables, &abi);
    for (enum area area = 0; area < AREA_COUNT; area++)
        module->memory_size += (size_t)align_up(tables->area_size[area], AREA_ALIGNMENT);
    uint8_t *next =
        mmap(NULL, module->memory_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    NEED(next != MAP_FAILED);
    module->memory = next;
    for (enum area area = 0; area < AREA_COUNT;
         next += align_up(tables->area_size[area++], AREA_ALIGNMENT))
        areas[area] = next;
    FOR_EACH (item, tables->data) {
        uint8_t *at = areas[(*item)->area] + (*item)->offset;
        if ((*item)->record_type)
            datum_store(*item, &abi, at, address_of, (void *)areas);
        TRY(rope_read(&(*item)->bytes, copy_bytes, (void *)&at, err));
    }
    module->root = (void *)(areas[AREA_STATE] + tables->root->offset);
    return OFFKIT_OK;
}

static offkit_status remember(offkit_module *module, const struct stub_entry *entry,
                              offkit_error *err)
{
    size_t *index = map_at(&module->arena, &module->symbol_index, span_of_string(entry->name));
    NEED(index);
    if (*index != MAP_MISSING) {
        module->symbols.items[*index].is_ambiguous = true;
        return OFFKIT_OK;
    }
    *index = module->symbols.count;
    module->has_regions |= starts_with(entry->name, REGION_PREFIX);
    NEED(PUSH(&module->arena, &module->symbols,
              (struct module_symbol){entry->name, entry->aux ? entry->aux : entry->address,
                                     entry->aux != NULL}));
    return OFFKIT_OK;
}

static offkit_status index_symbols(offkit_module *module, offkit_error *err)
{
    const struct stub_runtime *runtime = module->root->runtimes;
    for (size_t i = 0; i < runtime->module_count; i++) {
        for (char *at = runtime->modules[i].entries; at != runtime->modules[i].entries_end;) {
            struct stub_entry entry = stub_take_entry(&at);
            if (entry.address)
                TRY(remember(module, &entry, err));
        }
    }
    return OFFKIT_OK;
}

static offkit_status note_misfits(offkit_module *module, const struct plan *plan, offkit_error *err)
{
    FOR_EACH (planned, plan->modules) {
        FOR_EACH (item, (*planned)->symbols) {
            if (!(*item)->misfits_openmp)
                continue;
            const char *name = arena_strdup(&module->arena, (*item)->symbol->name);
            NEED(name && map_put(&module->arena, &module->misfits, span_of_string(name), 0));
        }
    }
    return OFFKIT_OK;
}

static offkit_status prepare(offkit_module *module, offkit_images images,
                             const offkit_module_options *options, offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct plan plan = {
        &arena,
        {.runtime = options->runtime,
         .host = NATIVE_TRIPLE,
         .llvm = options->llvm,
         .prefix = "",
         .entries = options->host_entries.data ? OFFKIT_ENTRIES_HOST : OFFKIT_ENTRIES_IMAGE,
         .requirements = options->requirements}};
    struct tables tables;
    TRY(plan_make(&plan, images, err));
    if (__builtin_popcount(plan.runtimes) > 1)
        return invalid(
            err,
            "the images are for several runtimes; register each runtime's as a module of its own");
    module->runtime = (offkit_runtime)__builtin_ctz(plan.runtimes);
    TRY(load_runtime(module, options, err));
    if (module->runtime == OFFKIT_RUNTIME_OPENMP && !options->llvm)
        plan.options.llvm = release_of(module);
    module->llvm = plan.options.llvm;
    if (module->llvm < OLDEST_LIBOMPTARGET)
        return failure(err, OFFKIT_UNSUPPORTED,
                       "libomptarget %u is older than %d, the first that offkit registers with",
                       module->llvm, OLDEST_LIBOMPTARGET);
    TRY(plan_suit_libomptarget(&plan, err));
    if (module->runtime == OFFKIT_RUNTIME_OPENMP)
        TRY(note_misfits(module, &plan, err));
    TRY(tables_build(&plan, &tables, err));
    return materialize(module, &tables, err);
}

static offkit_status start(offkit_module *module, offkit_images images,
                           const offkit_module_options *given, offkit_error *err)
{
    offkit_module_options options;
    TRY(READ_OPTIONS(&options, given, err));
    TRY(prepare(module, images, &options, err));
    struct stub_runtime *runtime = module->root->runtimes;
    const char *const *names = runtime_calls(module->runtime);
    for (size_t i = 0; names[i]; i++)
        TRY(module_function(module, names[i], &runtime->calls[i], err));
    if (options.host_entries.data) {
        runtime->shared_entries = (char *)options.host_entries.data;
        runtime->shared_entries_end = runtime->shared_entries + options.host_entries.size;
    }
    pthread_rwlock_wrlock(&registration_lock);
    stub_register(module->root, runtime);
    pthread_rwlock_unlock(&registration_lock);
    return index_symbols(module, err);
}

offkit_status offkit_register(offkit_images images, const offkit_module_options *options,
                              offkit_module **result, offkit_error *err)
{
    offkit_module *module = calloc(1, sizeof *module);
    *result = NULL;
    NEED(module);
    offkit_status status = start(module, images, options, err);
    if (status)
        offkit_unregister(module);
    else
        *result = module;
    return status;
}

void offkit_unregister(offkit_module *module)
{
    if (!module)
        return;
    if (module->root) {
        pthread_rwlock_wrlock(&registration_lock);
        stub_unregister(module->root, module->root->runtimes);
        pthread_rwlock_unlock(&registration_lock);
    }
    /* libomptarget never forgets a variable's host address or a descriptor's, and would take a
     * later module's for this one's. So the memory goes back, but the addresses stay reserved. */
    if (module->memory && module->runtime == OFFKIT_RUNTIME_OPENMP)
        madvise(module->memory, module->memory_size, MADV_DONTNEED);
    else if (module->memory)
        munmap(module->memory, module->memory_size);
    if (module->library)
        dlclose(module->library);
    arena_free(&module->arena);
    free(module);
}

offkit_status offkit_module_lookup(const offkit_module *module, const char *name, void **handle,
                                   offkit_error *err)
{
    size_t index = map_get(&module->symbol_index, span_of_string(name)),
           matches = index != MAP_MISSING;
    for (size_t i = matches ? module->symbols.count : 0; i < module->symbols.count; i++) {
        if (offkit_name_matches(name, module->symbols.items[i].name)) {
            index = i;
            matches++;
        }
    }
    *handle = NULL;
    if (!matches)
        return failure(err, OFFKIT_NO_MATCH, "the module has no kernel or variable '%s'", name);
    const struct module_symbol *symbol = &module->symbols.items[index];
    if (matches > 1 || symbol->is_ambiguous)
        return invalid(
            err,
            "'%s' names more than one symbol; give its parameters, or register each translation unit by itself",
            name);
    if (map_get(&module->misfits, span_of_string(symbol->name)) != MAP_MISSING)
        return invalid(err, "'%s' cannot be launched: " MISFIT_ADVICE, name);
    *handle =
        symbol->is_managed ? stub_managed_address(module->root, symbol->address) : symbol->address;
    return *handle
               ? OFFKIT_OK
               : failure(err, OFFKIT_ABSENT,
                         "managed variable '%s' has no address, because there is no device for it",
                         name);
}
