/* Target regions: their names, their parameters, and what MLIR cannot translate in them.
 *
 * A region is known to both sides as __omp_offloading_<device>_<file>_<parent>_l<line>[_<count>].
 * LLVM takes the first two numbers from the source's inode. Ours are the halves of a hash of the
 * module, so they are the same on any machine and differ between modules. */
#include "mlir/program.h"

#include "image/reader.h"
#include "support/text.h"

#include <ctype.h>
#include <mlir-c/Target/LLVMIR.h>

MlirValue region_argument(MlirOperation region, int group, intptr_t index)
{
    static const int order[] = {TARGET_DEVICE_ADDRESSES, TARGET_HOST_EVAL, TARGET_IN_REDUCTION,
                                TARGET_MAPS};
    for (size_t i = 0; i < COUNT_OF(order) && order[i] != group; i++)
        index += group_size(region, order[i]);
    return mlirBlockGetArgument(body_of(region), index);
}

op_list region_maps(struct arena *arena, MlirOperation region)
{
    static const int groups[] = {TARGET_MAPS, TARGET_DEVICE_ADDRESSES};
    op_list maps = {0};
    for (size_t g = 0; g < COUNT_OF(groups); g++)
        for (intptr_t i = 0, count = group_size(region, groups[g]); i < count; i++)
            ADD(arena, &maps, definition(group_operand(region, groups[g], i)));
    return maps;
}

MlirValue map_argument(MlirOperation region, size_t index)
{
    intptr_t beyond = (intptr_t)index - group_size(region, TARGET_MAPS);
    return beyond < 0 ? region_argument(region, TARGET_MAPS, (intptr_t)index)
                      : region_argument(region, TARGET_DEVICE_ADDRESSES, beyond);
}

bool is_member(op_list maps, MlirOperation map)
{
    FOR_EACH_USE(use, mlirOperationGetResult(map, 0))
    {
        MlirOperation user = mlirOpOperandGetOwner(use);
        for (size_t i = 0; is_op(user, "omp.map.info") && i < maps.count; i++)
            if (SAME(maps.items[i], user))
                return true;
    }
    return false;
}

static offkit_status read_entry(MlirOperation region, offkit_region *parts)
{
    MlirAttribute entry = attribute(region, ENTRY_ATTRIBUTE);
    if (EXISTS(entry) && !mlirAttributeIsADictionary(entry))
        return refuse(region, ENTRY_ATTRIBUTE " must be a dictionary");
    for (intptr_t i = 0; EXISTS(entry) && i < mlirDictionaryAttrGetNumElements(entry); i++) {
        MlirNamedAttribute field = mlirDictionaryAttrGetElement(entry, i);
        const char *key = mlirIdentifierStr(field.name).data;
        uint64_t number = UINT64_MAX;
        if (mlirAttributeIsAInteger(field.attribute))
            number = mlirIntegerAttrGetValueUInt(field.attribute);
        if (same_text(key, "parent") && mlirAttributeIsAString(field.attribute))
            parts->parent = mlirStringAttrGetValue(field.attribute).data;
        else if (same_text(key, "device_id") && number <= UINT32_MAX)
            parts->device_id = number;
        else if (same_text(key, "file_id") && number <= UINT32_MAX)
            parts->file_id = number;
        else if (same_text(key, "line") && number <= UINT32_MAX)
            parts->line = (uint32_t)number;
        else
            return refuse(region,
                          "bad '%s' in " ENTRY_ATTRIBUTE ": it takes the string parent, and the "
                          "32-bit numbers device_id, file_id and line",
                          key);
    }
    return OFFKIT_OK;
}

/* PTX allows nothing else in a kernel's name. */
const char *as_identifier(struct arena *arena, const char *name)
{
    char *copy = arena_string(arena, span_of_string(name));
    MUST(copy);
    for (char *c = copy; *c; c++)
        if (*c < 0 || !isalnum((unsigned char)*c))
            *c = '_';
    return copy;
}

static offkit_status stated_parts(const struct program *program, MlirOperation region,
                                  offkit_region *parts)
{
    MlirOperation function = enclosing(region, "llvm.func");
    if (!EXISTS(function) || EXISTS(enclosing(region, "omp.target")))
        return refuse(region, "a region must be in a function, and in no other region");
    MlirLocation place = file_location(mlirOperationGetLocation(region));
    *parts = (offkit_region){program->fingerprint >> 32, (uint32_t)program->fingerprint,
                             string_attribute(function, "sym_name"),
                             (uint32_t)mlirLocationFileLineColRangeGetStartLine(place)};
    TRY(read_entry(region, parts));
    parts->parent = as_identifier(program->arena, parts->parent);
    return OFFKIT_OK;
}

static void apply_settings(const struct program *program, size_t index, offkit_region *parts)
{
    for (size_t i = 0; i < program->options->setting_count; i++) {
        const offkit_region_setting *setting = &program->options->settings[i];
        if (setting->index != index && setting->index != OFFKIT_EVERY_REGION)
            continue;
        parts->device_id = setting->has_device_id ? setting->device_id : parts->device_id;
        parts->file_id = setting->has_file_id ? setting->file_id : parts->file_id;
        parts->line = setting->has_line ? setting->line : parts->line;
        if (setting->parent)
            parts->parent = as_identifier(program->arena, setting->parent);
    }
}

/* How many times it has been called with this key before. */
static size_t count_key(struct arena *arena, struct map *counts, const char *key)
{
    size_t *count = key ? map_at(arena, counts, span_of_string(key)) : NULL;
    MUST(count);
    return ++*count;
}

offkit_status name_regions(struct program *program)
{
    struct arena *arena = program->arena;
    struct map counts = {0};
    program->host.regions = find_ops(arena, program->host.module, "omp.target");
    FOR_EACH (op, program->host.regions) {
        offkit_source_region region = {0};
        offkit_region *parts = &region.parts;
        TRY(stated_parts(program, *op, parts));
        apply_settings(program, program->outline.regions.count, parts);
        region.name = arena_printf(arena, REGION_PREFIX "%" PRIx64 "_%" PRIx64 "_%s_l%" PRIu32,
                                   parts->device_id, parts->file_id, parts->parent, parts->line);
        if ((parts->count = (uint32_t)count_key(arena, &counts, region.name)))
            MUST(region.name = arena_printf(arena, "%s_%" PRIu32, region.name, parts->count));
        region.location = location_text(program, mlirOperationGetLocation(*op));
        ADD(arena, &program->outline.regions, region);
    }
    for (size_t i = 0; i < program->options->setting_count; i++) {
        size_t index = program->options->settings[i].index, count = program->host.regions.count;
        if (index != OFFKIT_EVERY_REGION && index >= count)
            return invalid(program->err, "%s: there is no region %zu; it has %zu, counted from 0",
                           program->file, index, count);
    }
    return OFFKIT_OK;
}

static offkit_status pairing_key(const struct program *program, struct map *counts,
                                 MlirOperation region, span *key)
{
    offkit_region parts;
    TRY(stated_parts(program, region, &parts));
    *key = span_of_string(arena_printf(program->arena, "%s %zu", parts.parent,
                                       count_key(program->arena, counts, parts.parent)));
    MUST(key->data);
    return OFFKIT_OK;
}

/* Lines differ between the files of a pair, so a region is the Nth of its parent on both sides. */
offkit_status pair_regions(struct program *program, struct unit *device)
{
    struct arena *arena = program->arena;
    op_list hosts = program->host.regions, own = find_ops(arena, device->module, "omp.target");
    struct map host_counts = {0}, own_counts = {0}, indices = {0};
    span key;
    for (size_t i = 0; i < hosts.count; i++) {
        TRY(pairing_key(program, &host_counts, hosts.items[i], &key));
        size_t *slot = map_at(arena, &indices, key);
        MUST(slot);
        *slot = i;
        ADD(arena, &device->regions, (MlirOperation){0});
    }
    FOR_EACH (region, own) {
        TRY(pairing_key(program, &own_counts, *region, &key));
        size_t index = map_get(&indices, key);
        if (index == MAP_MISSING)
            return refuse(*region, "%s has no such region", program->host.file);
        if (region_maps(arena, *region).count != region_maps(arena, hosts.items[index]).count)
            return refuse(*region, "this region and the host's, at %s, have different maps",
                          program->outline.regions.items[index].location);
        device->regions.items[index] = *region;
    }
    for (size_t i = 0; i < hosts.count; i++)
        if (!EXISTS(device->regions.items[i]))
            return invalid(program->err, "%s: the device module %s lacks this region",
                           program->outline.regions.items[i].location, device->file);
    return OFFKIT_OK;
}

static offkit_status check_map(struct job *job, MlirTypeToLLVMIRTranslator types,
                               LLVMTargetDataRef layout, MlirOperation map)
{
    const char *capture = attribute_text(job->arena, attribute(map, "map_capture_type"));
    if (!strstr(capture, "ByCopy"))
        return strstr(capture, "ByRef") ? OFFKIT_OK
                                        : refuse(map, "MLIR translates only ByRef and ByCopy");
    LLVMTypeRef type = mlirTypeToLLVMIRTranslatorTranslateType(
        types, mlirTypeAttrGetValue(attribute(map, "var_type")));
    if (LLVMStoreSizeOfType(layout, type) <= LLVMPointerSize(layout))
        return OFFKIT_OK;
    if (!group_size(map, MAP_MEMBERS))
        return refuse(map, "only what fits in a pointer can be captured ByCopy; use ByRef");
    /* Flang says so of an `automap` descriptor, whose members need its address. */
    set_parsed(map, "map_capture_type", "#omp<variable_capture_kind(ByRef)>");
    return OFFKIT_OK;
}

static offkit_status check_members(struct arena *arena, MlirOperation region)
{
    op_list maps = region_maps(arena, region);
    for (size_t i = 0; i < maps.count; i++) {
        MlirOpOperand use = mlirValueGetFirstUse(map_argument(region, i));
        if (EXISTS(use) && is_member(maps, maps.items[i]))
            return refuse(mlirOpOperandGetOwner(use),
                          "a member's map is no parameter of the kernel; go through its parent");
    }
    return OFFKIT_OK;
}

static offkit_status check_loop(MlirOperation loop)
{
    unsigned width = mlirIntegerTypeGetWidth(mlirValueGetType(mlirOperationGetOperand(loop, 0)));
    bool is_shared =
        EXISTS(enclosing(loop, "omp.wsloop")) || EXISTS(enclosing(loop, "omp.distribute"));
    if (is_shared && width != 32 && width != 64)
        return refuse(loop, "a worksharing loop must count in i32, i64 or index");
    return OFFKIT_OK;
}

/* MLIR accepts these, and then makes wrong code of them. */
offkit_status check_openmp(struct job *job)
{
    MlirTypeToLLVMIRTranslator types = mlirTypeToLLVMIRTranslatorCreate(job->session.context);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(job->session.machine);
    op_list ops = find_ops(job->arena, job->module, "omp.");
    FOR_EACH (op, ops) {
        if (is_op(*op, "omp.map.info"))
            TRY(check_map(job, types, layout, *op));
        else if (is_op(*op, "omp.target"))
            TRY(check_members(job->arena, *op));
        else if (is_op(*op, "omp.loop_nest"))
            TRY(check_loop(*op));
    }
    return OFFKIT_OK;
}
