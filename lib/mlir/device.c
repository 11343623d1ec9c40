/* Making an OpenMP device's module.
 *
 * Each region moves into a function of its own, whose parameters stand for all that the host gave
 * it. The translation makes a kernel of the region and deletes that function. So no host code is
 * ever translated for a device. */
#include "mlir/program.h"

#include "support/text.h"

#define SHELL_PREFIX "offkit.region."

struct shell {
    MlirOperation function;
    struct cursor end;
    VEC(MlirType) parameters;
};

static bool is_shell(MlirOperation op)
{
    return is_op(op, "llvm.func") && starts_with(string_attribute(op, "sym_name"), SHELL_PREFIX);
}

static MlirValue stand_in(struct job *job, struct shell *shell, MlirType type)
{
    ADD(job->arena, &shell->parameters, type);
    return mlirBlockAddArgument(shell->end.block, type, shell->end.location);
}

/* Of a map, a device needs only to know whether it is a parameter, and how that is passed. A
 * declared variable is none, and nor is a member. */
static MlirOperation copy_map(struct job *job, struct shell *shell, MlirOperation map)
{
    const struct symbol *declared = mapped_declared(job->unit, map);
    MlirType type = mlirValueGetType(group_operand(map, MAP_VARIABLE, 0));
    MlirValue variable =
        declared ? emit_address(shell->end, declared->name) : stand_in(job, shell, type);
    MlirOperation copy = definition(emit_clone(shell->end, map));
    mlirOperationSetOperands(copy, 1, &variable);
    set_attribute(copy, "operandSegmentSizes",
                  mlirDenseI32ArrayGet(job->program->context, 4, (int32_t[]){1, 0, 0, 0}));
    remove_attribute(copy, "mapper_id");
    return copy;
}

static void copy_maps(struct job *job, struct shell *shell, MlirOperation region)
{
    op_list maps = region_maps(job->arena, region);
    MlirValue *copies = NEW(job->arena, MlirValue, maps.count + 1);
    MUST(copies);
    for (size_t i = 0; i < maps.count; i++) {
        const struct symbol *declared = mapped_declared(job->unit, maps.items[i]);
        copies[i] = mlirOperationGetResult(copy_map(job, shell, maps.items[i]), 0);
        MlirValue argument = map_argument(region, i);
        if (declared && EXISTS(mlirValueGetFirstUse(argument)))
            mlirValueReplaceAllUsesOfWith(argument,
                                          emit_address(region_start(region), declared->name));
    }
    for (size_t i = 0; i < maps.count; i++) {
        value_vec members = {0};
        for (intptr_t m = 0; m < group_size(maps.items[i], MAP_MEMBERS); m++)
            for (size_t other = 0; other < maps.count; other++)
                if (SAME(maps.items[other],
                         definition(group_operand(maps.items[i], MAP_MEMBERS, m))))
                    ADD(job->arena, &members, copies[other]);
        if (!members.count)
            continue;
        set_group(definition(copies[i]), MAP_MEMBERS, members.items, members.count);
        mlirOperationRemoveFromParent(definition(copies[i]));
        insert(shell->end, definition(copies[i]));
    }
    size_t count = (size_t)group_size(region, TARGET_MAPS);
    set_group(region, TARGET_MAPS, copies, count);
    set_group(region, TARGET_DEVICE_ADDRESSES, copies + count, maps.count - count);
}

static void copy_operands(struct job *job, struct shell *shell, MlirOperation region)
{
    static const int launching[] = {TARGET_DEPEND, TARGET_DEVICE, TARGET_IF,
                                    TARGET_DEVICE_POINTERS};
    for (size_t i = 0; i < COUNT_OF(launching); i++)
        if (group_size(region, launching[i]))
            set_group(region, launching[i], NULL, 0);
    remove_attribute(region, "depend_kinds");
    remove_attribute(region, "nowait");
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(region); i++) {
        MlirValue operand = mlirOperationGetOperand(region, i);
        if (is_op(definition(operand), "llvm.mlir.constant"))
            mlirOperationSetOperand(region, i, emit_clone(shell->end, definition(operand)));
        else if (!is_op(definition(operand), "omp.map.info"))
            mlirOperationSetOperand(region, i, stand_in(job, shell, mlirValueGetType(operand)));
    }
    copy_maps(job, shell, region);
}

static void outline(struct job *job, size_t index)
{
    static const char *const inherited[] = {"target_cpu", "target_features"};
    MlirOperation region = job->unit->regions.items[index], parent = enclosing(region, "llvm.func");
    MlirType nothing = mlirLLVMVoidTypeGet(job->program->context);
    const char *name = arena_printf(job->arena, SHELL_PREFIX "%zu", index);
    MUST(name);
    struct shell shell = {declare_function(job->module, name, nothing)};
    shell.end =
        (struct cursor){mlirBlockCreate(0, NULL, NULL), {0}, mlirOperationGetLocation(parent)};
    mlirRegionAppendOwnedBlock(mlirOperationGetRegion(shell.function, 0), shell.end.block);
    mlirOperationSetLocation(shell.function, shell.end.location);
    set_mark(shell.function, "host", "to");
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        if (EXISTS(attribute(parent, inherited[i])))
            set_attribute(shell.function, inherited[i], attribute(parent, inherited[i]));

    /* If the parent is on the device too, it cannot launch anything from there. */
    emit_op(before(region), "llvm.intr.trap", (MlirType){0}, NULL, NULL, 0);
    copy_operands(job, &shell, region);
    mlirOperationRemoveFromParent(region);
    insert(shell.end, region);
    emit_op(shell.end, "llvm.return", (MlirType){0}, NULL, NULL, 0);
    set_attribute(shell.function, "function_type",
                  mlirTypeAttrGet(mlirLLVMFunctionTypeGet(nothing, (intptr_t)shell.parameters.count,
                                                          shell.parameters.items, false)));
}

static const char *pointer_name(struct job *job, const struct symbol *symbol)
{
    const char *name = arena_printf(job->arena, "%s" POINTER_SUFFIX, symbol->name);
    MUST(name);
    return name;
}

static void define_pointer(struct job *job, const struct symbol *symbol)
{
    struct symbol *ready = find_symbol(job->unit, pointer_name(job, symbol));
    if (ready && ready->on_device) {
        ready->mark = FOR_DEVICE;
        return;
    }
    MlirOperation pointer = declare_variable(job->module, pointer_name(job, symbol), "!llvm.ptr");
    set_parsed(pointer, "linkage", "#llvm.linkage<weak>");
    set_parsed(pointer, "visibility_", "%d", VISIBILITY_PROTECTED);
    set_parsed(pointer, "value", "#llvm.zero");
}

/* A `link` variable, or any under unified_shared_memory, is reached through a pointer that the
 * runtime sets. MLIR sees to that only for a link variable in the region that maps it. */
static offkit_status go_through_pointers(struct job *job)
{
    bool is_unified = job->program->outline.requirements & OFFKIT_REQUIRES_UNIFIED_SHARED_MEMORY;
    FOR_EACH (symbol, job->unit->symbols) {
        symbol->is_indirect = is_shared_variable(symbol) && (symbol->is_linked || is_unified);
        if (symbol->is_indirect)
            define_pointer(job, symbol);
    }
    op_list addresses = find_ops(job->arena, job->module, "llvm.mlir.addressof");
    FOR_EACH (op, addresses) {
        MlirValue address = mlirOperationGetResult(*op, 0);
        const struct symbol *symbol = addressed_symbol(job->unit, address);
        MlirOperation parent = mlirOperationGetParentOperation(*op);
        if (!symbol || !symbol->is_indirect || is_shell(parent))
            continue;
        if (is_op(parent, "llvm.mlir.global"))
            return refuse(*op, "the device learns the address of '%s' only at run time",
                          symbol->name);
        MlirValue pointer = emit_address(before(*op), pointer_name(job, symbol));
        mlirValueReplaceAllUsesOfWith(
            address, emit_cast(before(*op), "llvm.load", mlirValueGetType(address), pointer));
        mlirOperationDestroy(*op);
    }
    return OFFKIT_OK;
}

static void filter(struct job *job)
{
    FOR_EACH_OP(op, body_of(job->module))
    {
        const struct symbol *symbol = find_symbol(job->unit, string_attribute(op, "sym_name"));
        if (is_ready_setting(job->unit, op) || (is_shell(op) && !(symbol && SAME(symbol->op, op))))
            continue;
        if (!symbol || !symbol->on_device)
            mlirOperationDestroy(op);
        else if (is_op(op, "llvm.func") && symbol->mark != FOR_ANY)
            set_mark(op, "nohost", "to"); /* or OpenMP in it would be passed over */
    }
}

offkit_status prepare_device(struct job *job)
{
    op_list regions = job->unit->regions;
    describe_module(job, job->side->device.triple);
    describe_openmp(job);
    remove_attribute(job->module, "llvm.module_asm");
    remove_attribute(job->module, "llvm.dependent_libraries");
    for (size_t i = 0; i < regions.count; i++)
        TRY(host_eval_on_device(job, i));
    for (size_t i = 0; i < regions.count; i++)
        outline(job, i);
    filter(job);
    TRY(check_openmp(job));
    TRY(go_through_pointers(job));
    return retarget(job);
}

static void add_attribute(LLVMValueRef function, const char *key, const char *value)
{
    LLVMContextRef context = LLVMGetModuleContext(LLVMGetGlobalParent(function));
    LLVMAddAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                            LLVMCreateStringAttribute(context, key, (unsigned)strlen(key), value,
                                                      (unsigned)strlen(value)));
}

offkit_status finish_device(struct job *job)
{
    /* What came along unmarked is this module's own copy, and what is indirect needs none. */
    FOR_EACH (symbol, job->unit->symbols) {
        LLVMValueRef global = symbol->on_device ? named_value(job->ir, symbol->name) : NULL;
        if (global && is_defined(global) && (symbol->mark == UNMARKED || symbol->is_indirect))
            make_local(global);
    }
    /* While they are hidden, the link folds the flags away and leaves no trace in the image. */
    for (LLVMValueRef global = LLVMGetFirstGlobal(job->ir); global;
         global = LLVMGetNextGlobal(global))
        if (span_starts_with(name_of(global), SPAN_LITERAL(OFFKIT_RTL_PREFIX)) &&
            is_defined(global))
            LLVMSetVisibility(global, LLVMProtectedVisibility);
    repair_simd(job);
    if (job->side->device.arch)
        use_vendor_math(job);
    apply_names(job);
    FOR_EACH (region, job->program->outline.regions) {
        LLVMValueRef kernel = LLVMGetNamedFunction(job->ir, region->name);
        if (job->side->device.arch)
            add_attribute(kernel, "kernel", "");
        if (job->side->device.vendor == OFFKIT_RUNTIME_HIP)
            add_attribute(kernel, "uniform-work-group-size", "true");
    }
    return OFFKIT_OK;
}
