#include "mlir/ir.h"

#include "base/output.h"

#include <mlir-c/Diagnostics.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define GROUP_SIZES "operandSegmentSizes"
enum { MOST_GROUPS = 16 };

void out_of_memory(void)
{
    fputs("out of memory\n", stderr);
    _exit(EXIT_FAILURE);
}

const char *text_of(struct arena *arena, MlirStringRef string)
{
    const char *text = arena_string(arena, span_of_ref(string));
    MUST(text);
    return text;
}

void append_ref(MlirStringRef string, void *buffer)
{
    buffer_append(buffer, string.data, string.length);
}

const char *op_name(MlirOperation op)
{
    return EXISTS(op) ? mlirIdentifierStr(mlirOperationGetName(op)).data : "";
}

bool is_op(MlirOperation op, const char *name)
{
    size_t size = strlen(name);
    return strncmp(op_name(op), name, size + (name[size - 1] != '.')) == 0;
}

struct finding {
    struct arena *arena;
    const char *name;
    op_list found;
};

static MlirWalkResult consider(MlirOperation op, void *context)
{
    struct finding *finding = context;
    if (!finding->name || is_op(op, finding->name))
        ADD(finding->arena, &finding->found, op);
    return MlirWalkResultAdvance;
}

op_list find_ops(struct arena *arena, MlirOperation root, const char *name)
{
    struct finding finding = {arena, name};
    mlirOperationWalk(root, consider, &finding, MlirWalkPreOrder);
    return finding.found;
}

MlirOperation enclosing(MlirOperation op, const char *name)
{
    do
        op = mlirOperationGetParentOperation(op);
    while (EXISTS(op) && !is_op(op, name));
    return op;
}

MlirOperation definition(MlirValue value)
{
    return mlirValueIsAOpResult(value) ? mlirOpResultGetOwner(value) : (MlirOperation){0};
}

MlirBlock body_of(MlirOperation op)
{
    return mlirRegionGetFirstBlock(mlirOperationGetRegion(op, 0));
}

void erase_body(MlirOperation op)
{
    MlirRegion bin = mlirRegionCreate();
    mlirRegionTakeBody(bin, mlirOperationGetRegion(op, 0));
    mlirRegionDestroy(bin);
}

void report_at(MlirOperation op, const char *format, ...)
{
    CLEANUP(free_string) char *message = NULL;
    va_list arguments;
    va_start(arguments, format);
    MUST(vasprintf(&message, format, arguments) >= 0);
    va_end(arguments);
    mlirEmitError(mlirOperationGetLocation(op), message);
}

MlirAttribute attribute(MlirOperation op, const char *name)
{
    return mlirOperationGetAttributeByName(op, string_ref(name));
}

const char *attribute_text(struct arena *arena, MlirAttribute value)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    if (!EXISTS(value))
        return NULL;
    if (mlirAttributeIsAString(value))
        return mlirStringAttrGetValue(value).data;
    if (mlirAttributeIsASymbolRef(value))
        return mlirSymbolRefAttrGetRootReference(value).data;
    mlirAttributePrint(value, append_ref, &text);
    return text_of(arena, string_ref(buffer_string(&text)));
}

const char *string_attribute(MlirOperation op, const char *name)
{
    MlirAttribute value = attribute(op, name);
    if (!EXISTS(value) || !mlirAttributeIsAString(value))
        return NULL;
    return mlirStringAttrGetValue(value).length ? mlirStringAttrGetValue(value).data : "";
}

void set_attribute(MlirOperation op, const char *name, MlirAttribute value)
{
    mlirOperationSetAttributeByName(op, string_ref(name), value);
}

void set_string(MlirOperation op, const char *name, const char *text)
{
    set_attribute(op, name, mlirStringAttrGet(mlirOperationGetContext(op), string_ref(text)));
}

void set_symbol(MlirOperation op, const char *name, const char *symbol)
{
    set_attribute(op, name,
                  mlirFlatSymbolRefAttrGet(mlirOperationGetContext(op), string_ref(symbol)));
}

void set_parsed(MlirOperation op, const char *name, const char *format, ...)
{
    CLEANUP(free_string) char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    MUST(vasprintf(&text, format, arguments) >= 0);
    va_end(arguments);
    set_attribute(op, name, mlirAttributeParseGet(mlirOperationGetContext(op), string_ref(text)));
}

MlirType parse_type(MlirOperation near, const char *text)
{
    return mlirTypeParseGet(mlirOperationGetContext(near), string_ref(text));
}

void remove_attribute(MlirOperation op, const char *name)
{
    mlirOperationRemoveAttributeByName(op, string_ref(name));
}

static intptr_t group_start(MlirAttribute sizes, int group)
{
    intptr_t start = 0;
    while (group--)
        start += mlirDenseI32ArrayGetElement(sizes, group);
    return start;
}

intptr_t group_size(MlirOperation op, int group)
{
    return mlirDenseI32ArrayGetElement(attribute(op, GROUP_SIZES), group);
}

MlirValue group_operand(MlirOperation op, int group, intptr_t index)
{
    return mlirOperationGetOperand(op, group_start(attribute(op, GROUP_SIZES), group) + index);
}

void set_group(MlirOperation op, int group, const MlirValue *values, size_t count)
{
    CLEANUP(arena_free) struct arena arena = {0};
    MlirAttribute old = attribute(op, GROUP_SIZES);
    int32_t sizes[MOST_GROUPS];
    int groups = (int)MIN_OF(mlirDenseArrayGetNumElements(old), MOST_GROUPS);
    value_vec operands = {0};
    for (int g = 0; g < groups; g++) {
        sizes[g] = g == group ? (int32_t)count : mlirDenseI32ArrayGetElement(old, g);
        for (intptr_t i = 0, start = group_start(old, g); i < sizes[g]; i++)
            ADD(&arena, &operands, g == group ? values[i] : mlirOperationGetOperand(op, start + i));
    }
    mlirOperationSetOperands(op, (intptr_t)operands.count, operands.items);
    set_attribute(op, GROUP_SIZES,
                  mlirDenseI32ArrayGet(mlirOperationGetContext(op), groups, sizes));
}

struct cursor before(MlirOperation op)
{
    return (struct cursor){mlirOperationGetBlock(op), op, mlirOperationGetLocation(op)};
}

struct cursor after(MlirOperation op)
{
    return (struct cursor){mlirOperationGetBlock(op), mlirOperationGetNextInBlock(op),
                           mlirOperationGetLocation(op)};
}

struct cursor start_of(MlirOperation op)
{
    return (struct cursor){body_of(op), mlirBlockGetFirstOperation(body_of(op)),
                           mlirOperationGetLocation(op)};
}

void insert(struct cursor at, MlirOperation op)
{
    mlirBlockInsertOwnedOperationBefore(at.block, at.next, op);
}

static MlirOperation create(MlirOperationState *state, const char *attributes)
{
    if (attributes) {
        MlirAttribute dictionary =
            mlirAttributeParseGet(mlirLocationGetContext(state->location), string_ref(attributes));
        for (intptr_t i = 0; i < mlirDictionaryAttrGetNumElements(dictionary); i++) {
            MlirNamedAttribute named = mlirDictionaryAttrGetElement(dictionary, i);
            mlirOperationStateAddAttributes(state, 1, &named);
        }
    }
    return mlirOperationCreate(state);
}

MlirOperation emit_op(struct cursor at, const char *name, MlirType result, const char *attributes,
                      const MlirValue *operands, size_t count)
{
    MlirOperationState state = mlirOperationStateGet(string_ref(name), at.location);
    if (EXISTS(result))
        mlirOperationStateAddResults(&state, 1, &result);
    if (count)
        mlirOperationStateAddOperands(&state, (intptr_t)count, operands);
    MlirOperation op = create(&state, attributes);
    insert(at, op);
    return op;
}

MlirValue emit_value(struct cursor at, const char *name, const char *type, const char *attributes,
                     const MlirValue *operands, size_t count)
{
    MlirType result = mlirTypeParseGet(mlirLocationGetContext(at.location), string_ref(type));
    return mlirOperationGetResult(emit_op(at, name, result, attributes, operands, count), 0);
}

MlirValue emit_cast(struct cursor at, const char *name, MlirType type, MlirValue value)
{
    return mlirOperationGetResult(emit_op(at, name, type, NULL, &value, 1), 0);
}

MlirValue emit_integer(struct cursor at, unsigned width, int64_t value)
{
    MlirType type = mlirIntegerTypeGet(mlirLocationGetContext(at.location), width);
    MlirOperation op = emit_op(at, "llvm.mlir.constant", type, NULL, NULL, 0);
    set_attribute(op, "value", mlirIntegerAttrGet(type, value));
    return mlirOperationGetResult(op, 0);
}

MlirValue emit_resize(struct cursor at, MlirValue value, unsigned width)
{
    unsigned from = mlirIntegerTypeGetWidth(mlirValueGetType(value));
    MlirType type = mlirIntegerTypeGet(mlirValueGetContext(value), width);
    return from == width ? value
                         : emit_cast(at, from < width ? "llvm.sext" : "llvm.trunc", type, value);
}

MlirValue emit_address(struct cursor at, const char *symbol)
{
    MlirValue address = emit_value(at, "llvm.mlir.addressof", "!llvm.ptr", NULL, NULL, 0);
    set_symbol(definition(address), "global_name", symbol);
    return address;
}

MlirValue emit_clone(struct cursor at, MlirOperation op)
{
    MlirOperation clone = mlirOperationClone(op);
    mlirOperationSetLocation(clone, at.location);
    insert(at, clone);
    return mlirOperationGetResult(clone, 0);
}

MlirOperation emit_call(struct cursor at, const char *callee, MlirType result,
                        const MlirValue *arguments, size_t count)
{
    MlirOperation call =
        emit_op(at, "llvm.call", result, "{op_bundle_sizes = array<i32>}", NULL, 0);
    set_group(call, 0, arguments, count);
    set_symbol(call, "callee", callee);
    return call;
}

static MlirOperation declare(MlirOperation module, const char *kind, const char *name)
{
    MlirOperationState state = mlirOperationStateGet(
        string_ref(kind), mlirLocationUnknownGet(mlirOperationGetContext(module)));
    MlirRegion body = mlirRegionCreate();
    mlirOperationStateAddOwnedRegions(&state, 1, &body);
    MlirOperation op = create(&state, "{linkage = #llvm.linkage<external>}");
    set_string(op, "sym_name", name);
    mlirBlockAppendOwnedOperation(body_of(module), op);
    return op;
}

MlirOperation declare_function(MlirOperation module, const char *name, MlirType type)
{
    MlirOperation function = declare(module, "llvm.func", name);
    set_attribute(function, "function_type", mlirTypeAttrGet(type));
    return function;
}

MlirOperation declare_variable(MlirOperation module, const char *name, const char *type)
{
    MlirOperation variable = declare(module, "llvm.mlir.global", name);
    set_attribute(variable, "global_type", mlirTypeAttrGet(parse_type(module, type)));
    return variable;
}
