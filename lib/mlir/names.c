/* Putting our names on regions and variables.
 *
 * The translation names a region after the file and line of its location, and has no other way to
 * be told. So each region is given a location whose line is its index, and what comes out under
 * that name is renamed: the kernel, its environment, its host handle and its entry. */
#include "mlir/program.h"

#include "image/reader.h"
#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>

/* No such file can exist, and for a missing file LLVM uses a fixed device ID. */
#define LABEL_FILE "/dev/null/region"
#define INVENTED_PREFIX REGION_PREFIX "deadf17e_"
#define ENTRY_PREFIX ".offloading.entry."
#define NAME_SECTION ".llvm.rodata.offloading"

bool is_region_label(MlirLocation location)
{
    return same_text(mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location)).data,
                     LABEL_FILE);
}

/* The entry of a local variable is left out, so that nothing could update it. Like clang, we
 * export it, under a name that no other module has. */
static void export_variables(struct job *job)
{
    FOR_EACH (symbol, job->unit->symbols) {
        if (!is_shared_variable(symbol))
            continue;
        const char *linkage = attribute_text(job->arena, attribute(symbol->op, "linkage"));
        symbol->is_exported = strstr(linkage, "<internal>") || strstr(linkage, "<private>");
        if (symbol->is_exported)
            set_parsed(symbol->op, "linkage", "#llvm.linkage<external>");
        set_parsed(symbol->op, "visibility_", "%d",
                   job->side->kind == SIDE_HOST ? VISIBILITY_DEFAULT : VISIBILITY_PROTECTED);
        remove_attribute(symbol->op, "sym_visibility");
    }
}

void label_regions(struct job *job)
{
    op_list regions = job->unit->regions;
    for (size_t i = 0; i < regions.count; i++) {
        MlirLocation label = mlirLocationFileLineColGet(job->program->context,
                                                        string_ref(LABEL_FILE), (unsigned)i, 0);
        /* Debug information passes over a callee that has no scope. */
        mlirOperationSetLocation(
            regions.items[i],
            mlirLocationCallSiteGet(label, mlirOperationGetLocation(regions.items[i])));
    }
    export_variables(job);
}

static const char *region_name(struct job *job, const char *name)
{
    const char *line = NULL;
    for (const char *at = name; (at = strstr(at, "_l")); at++)
        line = isdigit((unsigned char)at[2]) ? at + 2 : line;
    char *suffix = NULL;
    size_t index = line ? strtoul(line, &suffix, 10) : SIZE_MAX;
    if (index >= job->program->outline.regions.count)
        return NULL;
    return arena_printf(job->arena, "%s%s", job->program->outline.regions.items[index].name,
                        suffix);
}

static const char *variable_name(struct job *job, const char *name)
{
    const char *suffix = ends_with(name, POINTER_SUFFIX) ? POINTER_SUFFIX : "";
    span stem = span_of(name, strlen(name) - strlen(suffix));
    size_t index = map_get(&job->unit->symbol_index, stem);
    if (index == MAP_MISSING || !job->unit->symbols.items[index].is_exported)
        return NULL;
    return arena_printf(job->arena, "%s_%" PRIx64 "%s",
                        as_identifier(job->arena, job->unit->symbols.items[index].name),
                        job->program->fingerprint, suffix);
}

/* NULL if the name is to stay. */
static const char *new_name(struct job *job, const char *name)
{
    const char *prefix = starts_with(name, ENTRY_PREFIX)          ? ENTRY_PREFIX
                         : starts_with(name, "." INVENTED_PREFIX) ? "."
                                                                  : "";
    name += strlen(prefix);
    name = starts_with(name, INVENTED_PREFIX) ? region_name(job, name) : variable_name(job, name);
    name = name ? arena_printf(job->arena, "%s%s", prefix, name) : NULL;
    MUST(!job->arena->failed);
    return name;
}

static void respell(struct job *job, LLVMValueRef old)
{
    size_t size;
    const char *stored = LLVMGetAsString(LLVMGetInitializer(old), &size);
    const char *name = new_name(job, text_of(job->arena, mlirStringRefCreate(stored, size)));
    if (!name)
        return;
    LLVMValueRef text = LLVMConstStringInContext2(job->session.context, name, strlen(name), false);
    LLVMValueRef spelled = LLVMAddGlobal(job->ir, LLVMTypeOf(text), "");
    LLVMSetInitializer(spelled, text);
    LLVMSetGlobalConstant(spelled, true);
    LLVMSetLinkage(spelled, LLVMPrivateLinkage);
    LLVMSetSection(spelled, NAME_SECTION);
    LLVMSetAlignment(spelled, 1);
    LLVMReplaceAllUsesWith(old, spelled);
    LLVMDeleteGlobal(old);
}

void apply_names(struct job *job)
{
    value_list globals = {0};
    MUST(list_globals(job->arena, job->ir, &globals, NULL) == OFFKIT_OK);
    FOR_EACH (global, globals) {
        const char *name = new_name(job, (const char *)name_of(*global).data);
        if (name)
            LLVMSetValueName2(*global, name, strlen(name));
        else if (LLVMIsAGlobalVariable(*global) && same_text(LLVMGetSection(*global), NAME_SECTION))
            respell(job, *global);
    }
}

/* For the modules that are written out. */
void state_entries(struct job *job)
{
    for (size_t i = 0; i < job->unit->regions.count; i++) {
        const offkit_region *parts = &job->program->outline.regions.items[i].parts;
        set_parsed(job->unit->regions.items[i], ENTRY_ATTRIBUTE,
                   "{device_id = %" PRIu64 ", file_id = %" PRIu64
                   ", parent = \"%s\", line = %" PRIu32 "}",
                   parts->device_id, parts->file_id, parts->parent, parts->line);
    }
}
