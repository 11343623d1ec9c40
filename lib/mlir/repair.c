/* Valid OpenMP of which MLIR would make wrong code, put right before or after the translation. */
#include "mlir/program.h"

#include <mlir-c/Target/LLVMIR.h>

enum { BOUND_LOWER, BOUND_UPPER, BOUND_EXTENT };

/* The translation takes for granted that both ends are there, and that all is i64. */
static void complete_bounds(MlirOperation bounds)
{
    struct cursor at = before(bounds);
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(bounds); i++)
        mlirOperationSetOperand(bounds, i, emit_resize(at, mlirOperationGetOperand(bounds, i), 64));
    if (!group_size(bounds, BOUND_LOWER))
        set_group(bounds, BOUND_LOWER, (MlirValue[]){emit_integer(at, 64, 0)}, 1);
    if (group_size(bounds, BOUND_UPPER))
        return;
    MlirValue end = EMIT(at, "llvm.add", "i64", NULL, group_operand(bounds, BOUND_LOWER, 0),
                         group_operand(bounds, BOUND_EXTENT, 0));
    MlirValue last = EMIT(at, "llvm.sub", "i64", NULL, end, emit_integer(at, 64, 1));
    set_group(bounds, BOUND_UPPER, &last, 1);
}

static LLVMTypeRef element_of(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMArrayTypeKind ? element_of(LLVMGetElementType(type)) : type;
}

static MlirType with_element(LLVMTypeRef type, MlirType element)
{
    if (LLVMGetTypeKind(type) != LLVMArrayTypeKind)
        return element;
    return mlirLLVMArrayTypeGet(with_element(LLVMGetElementType(type), element),
                                LLVMGetArrayLength(type));
}

/* A map with bounds moves so many times an element's bits, without its padding: 10 bytes of every
 * 16 for f80, and nothing for i1. An integer that fills the element's place has no padding. */
static void count_padding(MlirTypeToLLVMIRTranslator types, LLVMTargetDataRef layout,
                          MlirOperation map)
{
    LLVMTypeRef type = mlirTypeToLLVMIRTranslatorTranslateType(
        types, mlirTypeAttrGetValue(attribute(map, "var_type")));
    unsigned long long bits = 8 * LLVMABISizeOfType(layout, element_of(type));
    if (LLVMSizeOfTypeInBits(layout, element_of(type)) == bits)
        return;
    MlirType filler = mlirIntegerTypeGet(mlirOperationGetContext(map), (unsigned)bits);
    set_attribute(map, "var_type", mlirTypeAttrGet(with_element(type, filler)));
}

void repair_maps(struct job *job)
{
    MlirTypeToLLVMIRTranslator types = mlirTypeToLLVMIRTranslatorCreate(job->session.context);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(job->session.machine);
    op_list ops = find_ops(job->arena, job->module, "omp.map.");
    FOR_EACH (op, ops) {
        if (is_op(*op, "omp.map.bounds"))
            complete_bounds(*op);
        else if (group_size(*op, MAP_BOUNDS))
            count_padding(types, layout, *op);
    }
}

/* Says whether the function had any. */
static bool clear_metadata(struct job *job, LLVMValueRef function, const char *name)
{
    unsigned kind = LLVMGetMDKindIDInContext(job->session.context, name, (unsigned)strlen(name));
    bool had_any = false;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef i = LLVMGetFirstInstruction(block); i; i = LLVMGetNextInstruction(i)) {
            had_any |= LLVMGetMetadata(i, kind) != NULL;
            LLVMSetMetadata(i, kind, NULL);
        }
    return had_any;
}

/* A `simd` loop promises that its iterations share no memory, which holds only once its private and
 * reduction variables are in registers. On a device, the body of a worksharing loop is a function
 * that reaches them through pointers, so all the lanes would share them. Without the promise, LLVM
 * vectorises what it can prove. */
void repair_simd(struct job *job)
{
    for (LLVMValueRef f = LLVMGetFirstFunction(job->ir); f; f = LLVMGetNextFunction(f))
        if (clear_metadata(job, f, "llvm.access.group"))
            clear_metadata(job, f, "llvm.loop"); /* or it warns of what it cannot prove */
}
