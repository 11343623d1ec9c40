#include "module/module.h"

#include "base/arena.h"
#include "module/llvm.h"
#include "module/paths.h"
#include "support/text.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

/* The folder of the shared library or program that holds this code, or NULL. */
static const char *own_folder(struct arena *arena)
{
    static const char anchor;
    Dl_info info;
    struct link_map *object = NULL;
    bool is_library =
        dladdr1(&anchor, &info, (void **)&object, RTLD_DL_LINKMAP) && object && *object->l_name;
    char *path = realpath(is_library ? object->l_name : "/proc/self/exe", NULL);
    if (!path || !arena_defer(arena, free, path))
        return NULL;
    return arena_string(arena, span_of(path, (size_t)(path_base(path) - path)));
}

static const char *module_in(struct arena *arena, const char *folder, const char *subfolder,
                             const char *name)
{
    const char *path =
        folder ? arena_printf(arena, "%s%s/offkit-%s.so", folder, subfolder, name) : NULL;
    return path && access(path, F_OK) == 0 ? path : NULL;
}

static const char *find_module(struct arena *arena, const char *name)
{
    /* From the build tree, the installed library and the installed command. */
    static const char *const nearby[] = {".", "offkit", MODULES_FROM_BINDIR};
    const char *chosen = secure_getenv("OFFKIT_MODULE_DIR");
    if (chosen && *chosen)
        return module_in(arena, chosen, "", name);
    const char *folder = own_folder(arena), *path = NULL;
    for (size_t i = 0; i < COUNT_OF(nearby) && !path; i++)
        path = module_in(arena, folder, nearby[i], name);
    /* A program with the static library may be anywhere. */
    return path ? path : module_in(arena, MODULE_DIR, "", name);
}

offkit_status module_load(const char *name, const char *packages, const void **interface,
                          offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *path = find_module(&arena, name);
    const char *symbol = arena_printf(&arena, "offkit_%s_module", name);
    NEED(!arena.failed);
    if (!path)
        return failure(err, OFFKIT_ABSENT,
                       "this needs the module offkit-%s.so, which is not installed; build offkit "
                       "with %s",
                       name, packages);
    void *handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!handle)
        return failure(err, OFFKIT_ABSENT, "cannot load %s (%s); it needs %s", path, dlerror(),
                       packages);
    const char *const *version = (const char *const *)dlsym(handle, symbol);
    dlclose(handle);
    if (!version || !same_text(*version, OFFKIT_VERSION))
        return failure(err, OFFKIT_ABSENT, "%s is not a module of offkit " OFFKIT_VERSION, path);
    *interface = (const void *)version;
    return OFFKIT_OK;
}

offkit_status llvm_load(const struct llvm_module **llvm, offkit_error *err)
{
    return module_load("llvm", "LLVM 19 or later (Debian: llvm-N-dev)", (const void **)llvm, err);
}
