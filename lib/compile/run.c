/* offkit_run(): the child builds as for an object, and this process does the part of the linker,
 * the loader and the registration stub. */
#include "compile/build.h"

#include "base/input.h"
#include "host/archive.h"
#include "module/paths.h"
#include "register/runtimes.h"
#include "support/text.h"

#include <dlfcn.h>
#include <glob.h>
#include <offkit/module.h>
#include <unistd.h>

enum { MLIR_RELEASE = 22 };

const char *flang_runtime(struct arena *arena)
{
    CLEANUP(globfree) glob_t found = {0};
    const char *pattern =
        arena_printf(arena, "%s/clang/%d/lib/%.*s-*/libflang_rt.runtime.a", LLVM_LIBDIR,
                     MLIR_RELEASE, (int)strcspn(NATIVE_TRIPLE, "-"), NATIVE_TRIPLE);
    if (!pattern || glob(pattern, 0, NULL, &found) != 0)
        return NULL;
    return arena_string(arena, span_of_string(found.gl_pathv[0]));
}

struct summary {
    bool is_fortran, uses_openmp;
    offkit_runtime vendor;
};

static offkit_status put_part(struct buffer *result, const struct part *part, offkit_error *err)
{
    offkit_output packed = {0};
    size_t launched = part->binary ? part->binary->launched.count : 0;
    TRY(offkit_pack(part_images(part), NULL, &packed, err));
    put_field(result, span_of(packed.data, packed.size));
    PUT_VALUE(result, launched);
    for (size_t i = 0; i < launched; i++) {
        put_field(result, span_of_string(part->binary->launched.items[i].kernel));
        put_field(result, span_of_string(part->binary->launched.items[i].handle));
    }
    return OFFKIT_OK;
}

static offkit_status build_task(const void *context, struct buffer *result, offkit_error *err)
{
    const struct request *request = context;
    struct build build;
    TRY(build_plan(&build, request, err));
    if (!same_cpu(build.program->host, NATIVE_TRIPLE))
        return invalid(err, "%s: it is for %s, and cannot run here", request->sources.items[0].name,
                       build.program->host);
    TRY(build_all(&build, err));
    struct summary summary = {build.program->is_fortran, build.program->uses_openmp, build.vendor};
    PUT_VALUE(result, summary);
    put_field(result, build.host_object);
    FOR_EACH (part, build.parts)
        TRY(put_part(result, *part, err));
    return OFFKIT_OK;
}

struct loader {
    struct request *request;
    const struct mlir_module *mlir;
    struct jit *jit;
};

static bool open_shared(const char *path)
{
    return path && dlopen(path, RTLD_NOW | RTLD_GLOBAL);
}

/* Where the loader looks, and then beside the LLVM that made the code. */
static bool open_by_name(struct arena *arena, const char *name)
{
    return open_shared(name) || open_shared(arena_printf(arena, "%s/%s", LLVM_LIBDIR, name));
}

static offkit_status add_file(struct loader *loader, const char *path, offkit_error *err)
{
    const struct input *file;
    TRY(input_open(&loader->request->arena, path, &file, err));
    if (archive_is(file->bytes))
        return loader->mlir->jit_add_archive(loader->jit, path, err);
    if (!open_shared(strchr(path, '/') ? path
                                       : arena_printf(&loader->request->arena, "./%s", path)))
        return invalid(err, "%s: not an archive, and not a library that loads: %s", path,
                       dlerror());
    return OFFKIT_OK;
}

static offkit_status add_library(struct loader *loader, const offkit_link_input *library,
                                 offkit_error *err)
{
    static const char *const extensions[] = {"so", "a"};
    struct arena *arena = &loader->request->arena;
    if (!library->search)
        return add_file(loader, library->name, err);
    FOR_EACH (folder, loader->request->link.library_paths) {
        for (size_t i = library->static_only; i < COUNT_OF(extensions); i++) {
            const char *path =
                arena_printf(arena, "%s/lib%s.%s", *folder, library->name, extensions[i]);
            if (path && access(path, F_OK) == 0)
                return add_file(loader, path, err);
        }
    }
    /* These two are loaded anyway, and what their names lead to are linker scripts. */
    if (same_text(library->name, "m") || same_text(library->name, "c") ||
        open_by_name(arena, arena_printf(arena, "lib%s.so", library->name)))
        return OFFKIT_OK;
    return failure(err, OFFKIT_ABSENT, "cannot find -l%s; give its folder with -L", library->name);
}

static offkit_status add_libraries(struct loader *loader, const struct summary *summary,
                                   offkit_error *err)
{
    static const char *const usual[] = {"libm.so.6", "libgcc_s.so.1", "libatomic.so.1",
                                        "libomp.so.5"};
    struct arena *arena = &loader->request->arena;
    FOR_EACH (library, loader->request->options.libraries) {
        if (library->role == OFFKIT_LINK_HOST)
            TRY(add_library(loader, library, err));
    }
    const char *const *name = runtime_libraries(OFFKIT_RUNTIME_OPENMP, MLIR_RELEASE);
    while (summary->uses_openmp && *name && !open_by_name(arena, *name))
        name++;
    if (!*name)
        return failure(err, OFFKIT_ABSENT,
                       "cannot load libomptarget %d (Debian: liboffload-%d): %s", MLIR_RELEASE,
                       MLIR_RELEASE, dlerror());
    /* One that is absent matters only if a symbol stays undefined, which is reported. */
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        open_by_name(arena, usual[i]);
    const char *fortran = summary->is_fortran ? flang_runtime(arena) : NULL;
    return fortran ? add_file(loader, fortran, err) : OFFKIT_OK;
}

static offkit_status register_packed(span packed, offkit_module_options options,
                                     offkit_module **module, offkit_error *err)
{
    offkit_file *file;
    options.size = sizeof options;
    TRY(offkit_open_memory(packed, NULL, &file, err));
    offkit_status status = offkit_register(offkit_file_images(file), &options, module, err);
    offkit_close(file);
    return status;
}

/* The host code needs a binary's handles before it can be linked. */
static offkit_status register_binary(struct loader *loader, offkit_runtime vendor, span *fields,
                                     offkit_error *err)
{
    offkit_module *module;
    size_t launched;
    TRY(register_packed(take_field(fields), (offkit_module_options){.runtime = vendor}, &module,
                        err));
    TAKE_VALUE(fields, launched);
    while (launched--) {
        void *handle;
        TRY(offkit_module_lookup(module, take_text(fields), &handle, err));
        TRY(loader->mlir->jit_define(loader->jit, take_text(fields), handle, err));
    }
    return OFFKIT_OK;
}

static offkit_status load_program(struct loader *loader, span fields, void **start,
                                  offkit_error *err)
{
    struct summary summary;
    span openmp = {0};
    TAKE_VALUE(&fields, summary);
    TRY(loader->mlir->jit_open(take_field(&fields), &loader->jit, err));
    TRY(add_libraries(loader, &summary, err));
    if (summary.uses_openmp) {
        openmp = take_field(&fields);
        (void)take_field(&fields); /* it launches nothing by handle */
    }
    while (fields.size)
        TRY(register_binary(loader, summary.vendor, &fields, err));
    TRY(loader->mlir->jit_lookup(loader->jit, JIT_START, start, err));
    if (!summary.uses_openmp)
        return OFFKIT_OK;
    offkit_module *module;
    void *entries;
    TRY(loader->mlir->jit_lookup(loader->jit, JIT_ENTRIES, &entries, err));
    return register_packed(openmp,
                           (offkit_module_options){.runtime = OFFKIT_RUNTIME_OPENMP,
                                                   .host_entries = *(offkit_bytes *)entries},
                           &module, err);
}

offkit_status offkit_run(offkit_sources sources, const offkit_compile_options *options,
                         const char *const *argv, int *exit_status, offkit_error *err)
{
    int (*start)(int, const char *const *, char **);
    int argc = 0;
    {
        CLEANUP(request_free) struct request request = {.for_jit = true};
        span fields;
        TRY(request_open(&request, sources, options, err));
        if (request.options.product != OFFKIT_PRODUCT_OBJECT)
            return invalid(err, "a program that is run has no other product");
        TRY(request_call(&request, build_task, &fields, err));
        TRY_AT(load_program(&(struct loader){&request, request.mlir}, fields, (void **)&start, err),
               "%s", request.sources.items[0].name);
    }
    while (argv[argc])
        argc++;
    *exit_status = start(argc, argv, environ);
    return OFFKIT_OK;
}
