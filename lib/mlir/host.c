/* Making the host's module. */
#include "mlir/program.h"

#include "support/text.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

#define ENTRY_SECTION "llvm_offload_entries"

/* To outline a region LLVM goes through every use of each pointer that it maps, which is quadratic
 * if many regions map the same one. So each gets a copy of the pointer. */
static void isolate_maps(struct job *job, MlirOperation region)
{
    op_list maps = region_maps(job->arena, region);
    intptr_t first = 0;
    for (int group = 0; group < TARGET_MAPS; group++)
        first += group_size(region, group);
    for (intptr_t i = 0; i < group_size(region, TARGET_MAPS); i++) {
        MlirOperation map = maps.items[i];
        if (mlirOperationGetNumOperands(map) > 1 + group_size(map, MAP_BOUNDS) ||
            is_member(maps, map) || mapped_declared(job->unit, map))
            continue;
        MlirValue pointer = group_operand(map, MAP_VARIABLE, 0);
        pointer = emit_cast(before(region), "llvm.freeze", mlirValueGetType(pointer), pointer);
        MlirValue copy = emit_clone(before(region), map);
        mlirOperationSetLocation(definition(copy), mlirOperationGetLocation(map));
        mlirOperationSetOperand(definition(copy), 0, pointer);
        mlirOperationSetOperand(region, first + i, copy);
        if (!EXISTS(mlirValueGetFirstUse(mlirOperationGetResult(map, 0))))
            mlirOperationDestroy(map);
    }
}

offkit_status prepare_host(struct job *job)
{
    describe_module(job, job->program->outline.host);
    describe_openmp(job);
    FOR_EACH (symbol, job->unit->symbols) {
        if (!symbol->on_host) {
            mlirOperationDestroy(symbol->op);
        } else if (symbol->mark == FOR_DEVICE) {
            erase_body(symbol->op);
            remove_attribute(symbol->op, "value");
            remove_attribute(symbol->op, "comdat");
            set_parsed(symbol->op, "linkage", "#llvm.linkage<external>");
        }
    }
    TRY(check_openmp(job));
    repair_maps(job);
    for (size_t i = 0; i < job->unit->regions.count; i++) {
        isolate_maps(job, job->unit->regions.items[i]);
        host_eval_on_host(job, i);
    }
    return lower_launches(job);
}

struct builder {
    LLVMModuleRef ir;
    LLVMBuilderRef at;
    LLVMTypeRef nothing, integer, pointer;
};

static LLVMValueRef begin_function(struct builder *b, const char *name, LLVMTypeRef type)
{
    LLVMValueRef function = LLVMAddFunction(b->ir, name, type);
    LLVMPositionBuilderAtEnd(
        b->at, LLVMAppendBasicBlockInContext(LLVMGetModuleContext(b->ir), function, ""));
    return function;
}

/* Calls a function of the C library, all of whose arguments are pointers or integers. */
static void call_libc(struct builder *b, const char *name, LLVMValueRef *arguments, unsigned count)
{
    LLVMTypeRef parameters[3];
    for (unsigned i = 0; i < count; i++)
        parameters[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(b->nothing, parameters, count, false);
    LLVMValueRef function = LLVMGetNamedFunction(b->ir, name);
    LLVMBuildCall2(b->at, type, function ? function : LLVMAddFunction(b->ir, name, type), arguments,
                   count, "");
}

/* The host has its own copy of each region, for when there is no device. If that gets as far as
 * a `nohost` function, all it can do is say so. A `nohost` variable starts as zero there. */
static void replace_nohost(struct job *job, struct builder *b, const struct symbol *symbol)
{
    LLVMValueRef missing = named_value(b->ir, symbol->name);
    if (symbol->is_variable) {
        LLVMSetInitializer(missing, LLVMConstNull(LLVMGlobalGetValueType(missing)));
        LLVMSetLinkage(missing, LLVMPrivateLinkage);
        return;
    }
    const char *message = arena_printf(
        job->arena, "'%s' is nohost, but was called on the host; is there no device?\n",
        symbol->name);
    MUST(message);
    LLVMValueRef stop = begin_function(b, "", LLVMGlobalGetValueType(missing));
    LLVMValueRef arguments[] = {
        LLVMConstInt(b->integer, 2, false), LLVMBuildGlobalString(b->at, message, ""),
        LLVMConstInt(LLVMIntPtrTypeInContext(job->session.context, LLVMGetModuleDataLayout(b->ir)),
                     strlen(message), false)};
    call_libc(b, "write", arguments, COUNT_OF(arguments));
    call_libc(b, "abort", NULL, 0);
    LLVMBuildUnreachable(b->at);
    LLVMSetLinkage(stop, LLVMPrivateLinkage);
    LLVMSetFunctionCallConv(stop, LLVMGetFunctionCallConv(missing));
    LLVMReplaceAllUsesWith(missing, stop);
    LLVMDeleteFunction(missing);
}

/* Builds a call of `main` from a function with C's three parameters, and gives the status. */
static LLVMValueRef call_main(struct builder *b, LLVMValueRef main, LLVMValueRef caller)
{
    LLVMValueRef arguments[3];
    LLVMTypeRef type = LLVMGlobalGetValueType(main);
    LLVMGetParams(caller, arguments);
    LLVMValueRef result = LLVMBuildCall2(b->at, type, main, arguments, LLVMCountParams(main), "");
    return LLVMTypeOf(result) == b->nothing
               ? LLVMConstNull(b->integer)
               : LLVMBuildIntCast2(b->at, result, b->integer, true, "");
}

static LLVMTypeRef main_type(const struct builder *b)
{
    return LLVMFunctionType(b->integer, (LLVMTypeRef[]){b->integer, b->pointer, b->pointer}, 3,
                            false);
}

static bool can_start(const struct builder *b, LLVMValueRef main)
{
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(main));
    bool fits = result == b->nothing || LLVMGetTypeKind(result) == LLVMIntegerTypeKind;
    for (unsigned i = 0; i < LLVMCountParams(main); i++)
        fits &= i < 3 && LLVMTypeOf(LLVMGetParam(main, i)) == (i ? b->pointer : b->integer);
    return fits;
}

/* MLIR's programs often return nothing, which would leave the exit status to chance. */
static void give_status(struct builder *b, LLVMValueRef main)
{
    static const char name[] = "main.body";
    LLVMSetValueName2(main, name, sizeof name - 1);
    make_local(main);
    LLVMBuildRet(b->at, call_main(b, main, begin_function(b, "main", main_type(b))));
}

struct initializer {
    uint64_t priority;
    int position;
    LLVMValueRef function;
};

static int compare_initializers(const void *a, const void *b)
{
    const struct initializer *first = a, *second = b;
    if (first->priority != second->priority)
        return first->priority < second->priority ? -1 : 1;
    return first->position - second->position;
}

/* No loader will see the list, so call each constructor, or give each destructor to atexit(). */
static void run_list(struct job *job, struct builder *b, const char *name, bool at_exit)
{
    LLVMValueRef list = LLVMGetNamedGlobal(b->ir, name);
    VEC(struct initializer) sorted = {0};
    if (!list || !LLVMGetInitializer(list))
        return;
    for (int i = 0; i < LLVMGetNumOperands(LLVMGetInitializer(list)); i++) {
        LLVMValueRef item = LLVMGetOperand(LLVMGetInitializer(list), (unsigned)i);
        ADD(job->arena, &sorted,
            (struct initializer){LLVMConstIntGetZExtValue(LLVMGetOperand(item, 0)), i,
                                 LLVMGetOperand(item, 1)});
    }
    if (sorted.count)
        qsort(sorted.items, sorted.count, sizeof *sorted.items, compare_initializers);
    FOR_EACH (item, sorted) {
        if (at_exit)
            call_libc(b, "atexit", &item->function, 1);
        else
            LLVMBuildCall2(b->at, LLVMFunctionType(b->nothing, NULL, 0, false), item->function,
                           NULL, 0, "");
    }
    LLVMDeleteGlobal(list);
}

/* Nor will a linker gather the entries. */
static void gather_entries(struct job *job, struct builder *b)
{
    value_list entries = {0};
    for (LLVMValueRef global = LLVMGetFirstGlobal(b->ir); global;
         global = LLVMGetNextGlobal(global))
        if (same_text(LLVMGetSection(global), ENTRY_SECTION))
            ADD(job->arena, &entries, LLVMGetInitializer(global));
    LLVMValueRef table = LLVMConstArray2(entries.count ? LLVMTypeOf(entries.items[0]) : b->integer,
                                         entries.items, entries.count);
    LLVMValueRef fields[] = {LLVMAddGlobal(b->ir, LLVMTypeOf(table), ""),
                             LLVMSizeOf(LLVMTypeOf(table))};
    LLVMSetInitializer(fields[0], table);
    LLVMSetLinkage(fields[0], LLVMPrivateLinkage);
    LLVMValueRef bytes = LLVMConstStructInContext(job->session.context, fields, 2, false);
    LLVMSetInitializer(LLVMAddGlobal(b->ir, LLVMTypeOf(bytes), JIT_ENTRIES), bytes);
}

static offkit_status prepare_for_jit(struct job *job, struct builder *b, LLVMValueRef main)
{
    const struct symbol *symbol = find_symbol(job->unit, "main");
    if (!main)
        return refuse(job->module, "there is no function 'main' to run");
    if (!can_start(b, main))
        return refuse(symbol->op,
                      "'main' must take what it does in C, and return an integer or nothing");
    FOR_EACH (variable, job->unit->symbols) {
        if (variable->on_host && variable->is_variable &&
            EXISTS(attribute(variable->op, "thread_local_")))
            return refuse(variable->op,
                          "the JIT has no thread-local variables; compile it instead");
    }
    LLVMValueRef start = begin_function(b, JIT_START, main_type(b));
    run_list(job, b, "llvm.global_dtors", true);
    run_list(job, b, "llvm.global_ctors", false);
    LLVMBuildRet(b->at, call_main(b, main, start));
    gather_entries(job, b);
    return OFFKIT_OK;
}

static void store_elements(struct builder *b, LLVMValueRef store)
{
    LLVMValueRef array = LLVMGetOperand(store, 0), to = LLVMGetOperand(store, 1);
    LLVMTypeRef element = LLVMGetElementType(LLVMTypeOf(array));
    LLVMPositionBuilderBefore(b->at, store);
    LLVMSetCurrentDebugLocation2(b->at, LLVMInstructionGetDebugLoc(store));
    for (unsigned i = 0; i < LLVMGetArrayLength(LLVMTypeOf(array)); i++) {
        LLVMValueRef index = LLVMConstInt(b->integer, i, false);
        LLVMBuildStore(b->at, LLVMGetAggregateElement(array, i),
                       LLVMBuildInBoundsGEP2(b->at, element, to, &index, 1, ""));
    }
    LLVMSetCurrentDebugLocation2(b->at, NULL);
    LLVMInstructionEraseFromParent(store);
}

static bool is_launch_field(LLVMValueRef pointer)
{
    LLVMTypeRef record = LLVMGetTypeByName2(LLVMGetTypeContext(LLVMTypeOf(pointer)),
                                            "struct.__tgt_kernel_arguments");
    return LLVMIsAGetElementPtrInst(pointer) && LLVMGetGEPSourceElementType(pointer) == record;
}

/* A launch ends by storing the numbers of teams and of threads as two arrays. LLVM's quick code
 * generator cannot do that, and would leave all that comes before to the slow one. */
static void simplify_launches(struct builder *b)
{
    LLVMValueRef launch = LLVMGetNamedFunction(b->ir, "__tgt_target_kernel");
    LLVMTypeRef sizes = LLVMArrayType2(b->integer, 3);
    for (LLVMUseRef use = launch ? LLVMGetFirstUse(launch) : NULL; use; use = LLVMGetNextUse(use)) {
        LLVMValueRef call = LLVMIsACallInst(LLVMGetUser(use));
        for (LLVMValueRef at = call, previous; at; at = previous) {
            previous = LLVMGetPreviousInstruction(at);
            if (LLVMIsAStoreInst(at) && LLVMTypeOf(LLVMGetOperand(at, 0)) == sizes &&
                LLVMIsAConstant(LLVMGetOperand(at, 0)) && is_launch_field(LLVMGetOperand(at, 1)))
                store_elements(b, at);
        }
    }
}

offkit_status finish_host(struct job *job)
{
    LLVMContextRef context = job->session.context;
    struct builder b = {job->ir, LLVMCreateBuilderInContext(context),
                        LLVMVoidTypeInContext(context), LLVMInt32TypeInContext(context),
                        LLVMPointerTypeInContext(context, 0)};
    FOR_EACH (symbol, job->unit->symbols) {
        if (symbol->on_host && symbol->mark == FOR_DEVICE)
            replace_nohost(job, &b, symbol);
    }
    apply_names(job);
    if (optimization_for(job->program->options->link, false) == '0')
        simplify_launches(&b);
    /* A region's copy on the host is for when there is no device, and is not worth inlining. */
    FOR_EACH (region, job->program->outline.regions) {
        unsigned kind = LLVMGetEnumAttributeKindForName("noinline", strlen("noinline"));
        LLVMAddAttributeAtIndex(LLVMGetNamedFunction(job->ir, region->name),
                                (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                                LLVMCreateEnumAttribute(context, kind, 0));
    }
    TRY(link_launch_support(job));
    LLVMValueRef main = LLVMGetNamedFunction(job->ir, "main");
    main = main && is_defined(main) ? main : NULL;
    if (job->side->for_jit)
        return prepare_for_jit(job, &b, main);
    if (main && LLVMGetReturnType(LLVMGlobalGetValueType(main)) == b.nothing && can_start(&b, main))
        give_status(&b, main);
    return OFFKIT_OK;
}
