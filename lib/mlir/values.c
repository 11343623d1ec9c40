/* Getting the host's integers into a region.
 *
 * `host_eval` names the values that the host needs in order to launch: loop bounds, and the numbers
 * of teams and threads. The translation expects a front end to have worked them out again in the
 * device's copy of the region, as Flang does from the source. Having no source, we copy the
 * constants and pass the rest as kernel parameters, after all the others. */
#include "mlir/program.h"

/* `has_device_addr` hands a pointer's bits to the kernel untouched. Unlike a map by copy, it needs
 * no variable that would have to outlive a `nowait`. */
MlirValue pass_integer(MlirOperation region, MlirValue value, struct cursor inside)
{
    CLEANUP(arena_free) struct arena arena = {0};
    MlirValue bits = EMIT(before(region), "llvm.inttoptr", "!llvm.ptr", NULL, value);
    MlirValue map = EMIT(before(region), "omp.map.info", "!llvm.ptr",
                         "{var_type = i8, map_type = #omp<clause_map_flags to>, "
                         "map_capture_type = #omp<variable_capture_kind(ByRef)>, "
                         "operandSegmentSizes = array<i32: 1, 0, 0, 0>}",
                         bits);
    intptr_t count = group_size(region, TARGET_DEVICE_ADDRESSES);
    value_vec maps = {0};
    for (intptr_t i = 0; i < count; i++)
        ADD(&arena, &maps, group_operand(region, TARGET_DEVICE_ADDRESSES, i));
    ADD(&arena, &maps, map);
    set_group(region, TARGET_DEVICE_ADDRESSES, maps.items, maps.count);
    MlirValue argument =
        mlirBlockInsertArgument(body_of(region), count, mlirValueGetType(bits), inside.location);
    return emit_cast(inside, "llvm.ptrtoint", mlirValueGetType(value), argument);
}

void note_host_constants(struct program *program)
{
    op_list regions = program->host.regions;
    MUST(program->host_constants = NEW(program->arena, op_list, regions.count + 1));
    for (size_t r = 0; r < regions.count; r++) {
        for (intptr_t i = 0; i < group_size(regions.items[r], TARGET_HOST_EVAL); i++) {
            MlirOperation op = definition(group_operand(regions.items[r], TARGET_HOST_EVAL, i));
            ADD(program->arena, &program->host_constants[r],
                is_op(op, "llvm.mlir.constant") ? op : (MlirOperation){0});
        }
    }
}

struct cursor region_start(MlirOperation region)
{
    return before(mlirBlockGetFirstOperation(body_of(region)));
}

static MlirValue bring_inside(MlirOperation region, MlirOperation constant, MlirValue value)
{
    return EXISTS(constant) ? emit_clone(region_start(region), constant)
                            : pass_integer(region, value, region_start(region));
}

static bool is_host_evaluated(MlirOperation region, MlirValue value)
{
    for (intptr_t i = 0; i < group_size(region, TARGET_HOST_EVAL); i++)
        if (SAME(value, region_argument(region, TARGET_HOST_EVAL, i)))
            return true;
    return false;
}

/* The host counts the trips of a region that is one distributed loop, and MLIR crashes if it cannot
 * see all the bounds. Gives the omp.teams of such a region. */
static MlirOperation uncountable_teams(struct arena *arena, MlirOperation region)
{
    op_list loops = find_ops(arena, region, "omp.loop_nest");
    MlirOperation loop = loops.count ? loops.items[0] : (MlirOperation){0};
    if (EXISTS(loop) && EXISTS(enclosing(loop, "omp.distribute")))
        for (intptr_t i = 0; i < mlirOperationGetNumOperands(loop); i++)
            if (!is_host_evaluated(region, mlirOperationGetOperand(loop, i)))
                return enclosing(loop, "omp.teams");
    return (MlirOperation){0};
}

void host_eval_on_host(struct job *job, size_t index)
{
    MlirOperation region = job->unit->regions.items[index];
    MlirOperation teams = uncountable_teams(job->arena, region);
    op_list constants = job->program->host_constants[index];
    for (intptr_t i = 0; i < (intptr_t)constants.count; i++) {
        if (EXISTS(constants.items[i]) && !EXISTS(teams))
            continue;
        MlirValue inside =
            bring_inside(region, constants.items[i], group_operand(region, TARGET_HOST_EVAL, i));
        if (EXISTS(teams))
            mlirValueReplaceAllUsesExcept(region_argument(region, TARGET_HOST_EVAL, i), inside, 1,
                                          &teams);
    }
    /* With a sibling from OpenMP, even one that does nothing, the loop is not the whole region. */
    if (EXISTS(teams))
        EMIT(start_of(teams), "omp.map.bounds", "!omp.map_bounds_ty",
             "{operandSegmentSizes = array<i32: 0, 0, 1, 0, 0>}",
             emit_integer(region_start(region), 64, 1));
}

/* A GPU's limit is set by the launch, which the CPU's plugin ignores. */
static void limit_threads(struct job *job, MlirOperation region, struct cursor at, MlirValue limit)
{
    static const char name[] = "__kmpc_set_thread_limit",
                      thread_name[] = "__kmpc_global_thread_num";
    if (job->side->device.arch || is_op(definition(limit), "llvm.mlir.constant"))
        return;
    require_function(job, name, "!llvm.func<void (ptr, i32, i32)>");
    require_function(job, thread_name, "!llvm.func<i32 (ptr)>");
    MlirValue nowhere = emit_value(at, "llvm.mlir.zero", "!llvm.ptr", NULL, NULL, 0);
    MlirOperation thread = emit_call(at, thread_name, parse_type(region, "i32"), &nowhere, 1);
    MlirValue arguments[] = {nowhere, mlirOperationGetResult(thread, 0),
                             emit_resize(at, limit, 32)};
    emit_call(at, name, (MlirType){0}, arguments, COUNT_OF(arguments));
}

offkit_status host_eval_on_device(struct job *job, size_t index)
{
    MlirOperation region = job->unit->regions.items[index];
    op_list constants = job->program->host_constants[index];
    intptr_t own = group_size(region, TARGET_HOST_EVAL);
    if (own && own != (intptr_t)constants.count)
        return refuse(region, "this region has %zd host_eval values, and the host's has %zu", own,
                      constants.count);
    /* A ready region that works its values out for itself still gets the parameters. */
    for (intptr_t i = 0; i < (intptr_t)constants.count; i++) {
        MlirValue inside = bring_inside(region, constants.items[i],
                                        own ? group_operand(region, TARGET_HOST_EVAL, i)
                                            : emit_integer(before(region), 64, 0));
        if (own)
            mlirValueReplaceAllUsesOfWith(region_argument(region, TARGET_HOST_EVAL, i), inside);
    }
    while (own--)
        mlirBlockEraseArgument(body_of(region),
                               (unsigned)group_size(region, TARGET_DEVICE_ADDRESSES));
    set_group(region, TARGET_HOST_EVAL, NULL, 0);
    op_list leagues = find_ops(job->arena, region, "omp.teams");
    FOR_EACH (teams, leagues) {
        if (group_size(*teams, TEAMS_THREAD_LIMIT))
            limit_threads(job, region, before(*teams),
                          group_operand(*teams, TEAMS_THREAD_LIMIT, 0));
    }
    return OFFKIT_OK;
}
