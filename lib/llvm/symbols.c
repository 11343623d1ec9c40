/* Listing what a module defines and needs. */
#include "llvm/session.h"

#include "support/text.h"

/* NVPTX and AMDGPU number them alike. */
enum { ADDRESS_SPACE_SHARED = 3, ADDRESS_SPACE_CONSTANT = 4 };

/* Only an integer's or a string's bytes are known before code generation. */
static span initial_value(LLVMValueRef variable, uint64_t size, uint8_t integer[8])
{
    LLVMValueRef value = LLVMGetInitializer(variable);
    size_t length;
    if (LLVMIsAConstantInt(value) && size <= 8) {
        store_le(integer, 8, LLVMConstIntGetZExtValue(value));
        return span_of(integer, size);
    }
    if (!LLVMIsAConstantDataArray(value) || !LLVMIsConstantString(value))
        return (span){0};
    const char *text = LLVMGetAsString(value, &length);
    return span_of(text, length);
}

static void describe_variable(LLVMModuleRef module, LLVMValueRef variable,
                              struct llvm_symbol *symbol)
{
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(module);
    unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(variable));
    symbol->size = LLVMABISizeOfType(layout, LLVMGlobalGetValueType(variable));
    symbol->alignment = LLVMPreferredAlignmentOfGlobal(layout, variable);
    symbol->read_only = LLVMIsGlobalConstant(variable) && !LLVMIsExternallyInitialized(variable);
    symbol->space = space == ADDRESS_SPACE_SHARED     ? OFFKIT_SPACE_SHARED
                    : space == ADDRESS_SPACE_CONSTANT ? OFFKIT_SPACE_CONSTANT
                                                      : OFFKIT_SPACE_GLOBAL;
}

static bool is_listed(LLVMValueRef global)
{
    span name = name_of(global);
    if (is_local(global) || !name.size || LLVMGetLinkage(global) == LLVMExternalWeakLinkage)
        return false;
    /* Dynamic shared memory is declared and never defined. */
    if (!is_defined(global))
        return LLVMGetPointerAddressSpace(LLVMTypeOf(global)) != ADDRESS_SPACE_SHARED;
    return !span_starts_with(name, SPAN_LITERAL(".offloading.entry")) &&
           !span_starts_with(name, SPAN_LITERAL(".omp_offloading.entry"));
}

static void append_symbol(struct buffer *out, LLVMModuleRef module, LLVMValueRef global,
                          const struct map *kernels)
{
    span name = name_of(global), contents = {0};
    uint8_t integer[8];
    struct llvm_symbol symbol = {OFFKIT_SYMBOL_VARIABLE, .name_size = name.size};
    if (!is_defined(global)) {
        symbol.kind = OFFKIT_SYMBOL_UNDEFINED;
    } else if (map_get(kernels, name) != MAP_MISSING) {
        symbol.kind = OFFKIT_SYMBOL_KERNEL;
    } else if (LLVMGetTypeKind(LLVMGlobalGetValueType(global)) == LLVMFunctionTypeKind) {
        symbol.kind = OFFKIT_SYMBOL_FUNCTION;
    } else if (LLVMIsAGlobalVariable(global)) {
        describe_variable(module, global, &symbol);
        contents = initial_value(global, symbol.size, integer);
    }
    symbol.weak = is_defined(global) && LLVMGetLinkage(global) != LLVMExternalLinkage;
    symbol.contents_size = contents.size;
    buffer_append(out, &symbol, sizeof symbol);
    buffer_append(out, name.data, name.size);
    buffer_append(out, contents.data, contents.size);
}

offkit_status list_symbols(const void *context, struct buffer *result, offkit_error *err)
{
    struct session session;
    LLVMModuleRef module;
    value_list globals = {0};
    struct map kernels = {0};
    session_start(&session);
    TRY(session_read(&session, *(const span *)context, true, &module, err));
    TRY(list_globals(&session.arena, module, &globals, err));
    TRY(find_kernels(&session.arena, module, &kernels, err));
    FOR_EACH (global, globals) {
        if (is_listed(*global))
            append_symbol(result, module, *global, &kernels);
    }
    return OFFKIT_OK;
}
