/* Lowering the standard dialects, with MLIR's own passes. Device code in a gpu.module is left for
 * later, when its target is known. */
#include "mlir/program.h"

#include <mlir-c/Dialect/GPU.h>

static const char *const translatable[] = {
    "llvm.", "omp.", "nvvm.", "rocdl.", "builtin.module", "gpu.binary", "gpu.launch_func", NULL};

static MlirOperation first_foreign(struct arena *arena, MlirOperation root,
                                   const char *const *dialects)
{
    MlirOperation leftover = {0};
    FOR_EACH_OP(top, body_of(root))
    {
        op_list ops = is_op(top, "gpu.module") ? (op_list){0} : find_ops(arena, top, NULL);
        FOR_EACH (op, ops) {
            const char *const *dialect = dialects;
            while (*dialect && !is_op(*op, *dialect))
                dialect++;
            /* A cast is only the trace of some other operation's failure. */
            if (!*dialect && !is_op(*op, "builtin.unrealized_conversion_cast"))
                return *op;
            if (!*dialect && !EXISTS(leftover))
                leftover = *op;
        }
    }
    return leftover;
}

offkit_status check_dialects(struct arena *arena, MlirOperation root, const char *const *dialects)
{
    MlirOperation op = first_foreign(arena, root, dialects);
    if (EXISTS(op))
        return refuse(op, "'%s' has no lowering to LLVM here; convert it first, with mlir-opt",
                      op_name(op));
    return OFFKIT_OK;
}

static bool has_llvm_types(MlirOperation op)
{
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++) {
        MlirType type = mlirValueGetType(mlirOperationGetOperand(op, i));
        if (mlirTypeIsAIndex(type) || mlirTypeIsAMemRef(type))
            return false;
    }
    return true;
}

/* MLIR lowers the operations on device memory only when they are asynchronous. So each of the
 * others gets a stream of its own, and waits for it. */
static void give_stream(struct arena *arena, MlirOperation op)
{
    MlirType token = parse_type(op, "!gpu.async.token");
    MlirOperationState state =
        mlirOperationStateGet(string_ref(op_name(op)), mlirOperationGetLocation(op));
    value_vec operands = {0};
    intptr_t results = mlirOperationGetNumResults(op);
    ADD(arena, &operands, emit_value(before(op), "gpu.wait", "!gpu.async.token", NULL, NULL, 0));
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
        ADD(arena, &operands, mlirOperationGetOperand(op, i));
    mlirOperationStateAddOperands(&state, (intptr_t)operands.count, operands.items);
    if (results)
        mlirOperationStateAddResults(&state, 1,
                                     (MlirType[]){mlirValueGetType(mlirOperationGetResult(op, 0))});
    mlirOperationStateAddResults(&state, 1, &token);
    MlirOperation async = mlirOperationCreate(&state);
    insert(before(op), async);
    if (results) {
        set_parsed(async, "operandSegmentSizes", "array<i32: 1, %zd, %zd>", group_size(op, 1),
                   group_size(op, 2));
        mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, 0),
                                      mlirOperationGetResult(async, 0));
    }
    emit_op(before(op), "gpu.wait", (MlirType){0}, NULL,
            (MlirValue[]){mlirOperationGetResult(async, results)}, 1);
    mlirOperationDestroy(op);
}

static bool lacks_stream(MlirOperation op)
{
    bool allocates = is_op(op, "gpu.alloc") && !EXISTS(attribute(op, "hostShared"));
    if (!allocates && !is_op(op, "gpu.dealloc") && !is_op(op, "gpu.memcpy") &&
        !is_op(op, "gpu.memset"))
        return false;
    bool waits = mlirOperationGetNumOperands(op) &&
                 mlirTypeIsAGPUAsyncTokenType(mlirValueGetType(mlirOperationGetOperand(op, 0)));
    return !waits && mlirOperationGetNumResults(op) == allocates;
}

static bool has_op(op_list ops, const char *name)
{
    FOR_EACH (op, ops) {
        if (is_op(*op, name))
            return true;
    }
    return false;
}

static bool is_lowered(struct arena *arena, MlirOperation module, op_list ops)
{
    FOR_EACH (op, ops) {
        if (!is_op(*op, "llvm.") && !has_llvm_types(*op))
            return false;
    }
    return !has_op(ops, "gpu.module") && !EXISTS(first_foreign(arena, module, translatable));
}

/* The passes that have something to do, for all the code. */
static const char *common_passes(struct arena *arena, op_list ops)
{
    static const struct {
        const char *trigger, *passes;
    } steps[] = {
        {"gpu.launch", "gpu-launch-sink-index-computations,gpu-kernel-outlining"},
        {"linalg.", "convert-linalg-to-loops"},
        {"vector.", "convert-vector-to-scf,convert-vector-to-llvm"},
        {"memref.", "expand-realloc,expand-strided-metadata"},
    };
    CLEANUP(buffer_free) struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (has_op(ops, steps[i].trigger))
            buffer_printf(&text, "%s,", steps[i].passes);
    buffer_puts(&text, "lower-affine,convert-scf-to-cf,arith-expand");
    return text_of(arena, string_ref(buffer_string(&text)));
}

/* And those for what is outside the gpu.modules. */
static const char *final_passes(struct arena *arena, op_list ops)
{
    /* What LLVM has no intrinsic for becomes a function, or a call of libm. */
    static const char math[] = "convert-math-to-funcs{min-width-of-fpowi-exponent=33},"
                               "math-expand-ops{ops=clampf},convert-math-to-llvm,"
                               "convert-math-to-libm,";
    const char *passes =
        arena_printf(arena, "%s%s,reconcile-unrealized-casts", has_op(ops, "math.") ? math : "",
                     has_op(ops, "gpu.") ? "gpu-to-llvm" : "convert-to-llvm");
    MUST(passes);
    return passes;
}

/* The passes would lower a gpu.module's math and assertions as the host's, so it is set aside. */
static offkit_status run_outside_gpu_modules(struct arena *arena, MlirOperation module,
                                             const char *passes)
{
    op_list aside = {0};
    FOR_EACH_OP(op, body_of(module))
    {
        if (is_op(op, "gpu.module") || is_op(op, "gpu.binary")) {
            mlirOperationRemoveFromParent(op);
            ADD(arena, &aside, op);
        }
    }
    TRY(run_passes(module, passes));
    FOR_EACH (op, aside)
        mlirBlockAppendOwnedOperation(body_of(module), *op);
    return OFFKIT_OK;
}

offkit_status lower(struct program *program, MlirOperation module)
{
    struct arena *arena = program->arena;
    op_list ops = find_ops(arena, module, NULL);
    if (is_lowered(arena, module, ops))
        return OFFKIT_OK;
    const char *first = common_passes(arena, ops), *last = final_passes(arena, ops);
    /* A memref.global would lose its mark. */
    VEC(MlirNamedAttribute) marks = {0};
    FOR_EACH_OP(op, body_of(module))
    {
        if (is_op(op, "memref.global") && EXISTS(attribute(op, DECLARE_TARGET)))
            ADD(arena, &marks,
                (MlirNamedAttribute){
                    mlirIdentifierGet(program->context,
                                      string_ref(string_attribute(op, "sym_name"))),
                    attribute(op, DECLARE_TARGET)});
    }
    FOR_EACH (op, ops) {
        if (lacks_stream(*op))
            give_stream(arena, *op);
    }
    TRY(note_memref_maps(arena, module));
    TRY(run_passes(module, first));
    TRY(run_outside_gpu_modules(arena, module, last));
    TRY(check_dialects(arena, module, translatable));
    MlirSymbolTable symbols = mlirSymbolTableCreate(module);
    FOR_EACH (mark, marks)
        set_attribute(mlirSymbolTableLookup(symbols, mlirIdentifierStr(mark->name)), DECLARE_TARGET,
                      mark->attribute);
    return lower_memref_maps(arena, module);
}
