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

/* A pipeline of the passes that have something to do; NULL if none has. */
static const char *choose_passes(struct arena *arena, MlirOperation module)
{
    static const struct {
        const char *trigger, *passes;
    } steps[] = {
        {"gpu.launch", "gpu-launch-sink-index-computations,gpu-kernel-outlining"},
        {"linalg.", "convert-linalg-to-loops"},
        {"vector.", "convert-vector-to-scf,convert-vector-to-llvm"},
        {"memref.", "expand-strided-metadata"},
        {"", "lower-affine,convert-scf-to-cf"},
        {"arith.", "arith-expand"},
    };
    bool needed[COUNT_OF(steps)] = {0}, has_gpu = false, is_lowered = true;
    op_list ops = find_ops(arena, module, NULL);
    FOR_EACH (op, ops) {
        has_gpu |= is_op(*op, "gpu.");
        if (is_op(*op, "llvm."))
            continue;
        is_lowered &= has_llvm_types(*op);
        for (size_t i = 0; i < COUNT_OF(steps); i++)
            needed[i] |= !*steps[i].trigger || is_op(*op, steps[i].trigger);
    }
    if (is_lowered && !EXISTS(first_foreign(arena, module, translatable)))
        return NULL;
    CLEANUP(buffer_free) struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (needed[i])
            buffer_printf(&text, "%s,", steps[i].passes);
    buffer_printf(&text, "%s,reconcile-unrealized-casts",
                  has_gpu ? "gpu-to-llvm" : "convert-to-llvm");
    return text_of(arena, string_ref(buffer_string(&text)));
}

offkit_status lower(struct program *program, MlirOperation module)
{
    struct arena *arena = program->arena;
    const char *pipeline = choose_passes(arena, module);
    if (!pipeline)
        return OFFKIT_OK;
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
    op_list gpu_ops = find_ops(arena, module, "gpu.");
    FOR_EACH (op, gpu_ops) {
        if (lacks_stream(*op))
            give_stream(arena, *op);
    }
    TRY(note_memref_maps(arena, module));
    TRY(run_passes(module, pipeline));
    TRY(check_dialects(arena, module, translatable));
    MlirSymbolTable symbols = mlirSymbolTableCreate(module);
    FOR_EACH (mark, marks)
        set_attribute(mlirSymbolTableLookup(symbols, mlirIdentifierStr(mark->name)), DECLARE_TARGET,
                      mark->attribute);
    return lower_memref_maps(arena, module);
}
