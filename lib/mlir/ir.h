/* A shorthand for MLIR's C API. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/LLVM.h>
#include <mlir-c/IR.h>

/* This code runs in a child beside MLIR, which ends it when memory runs out. So do these. */
_Noreturn void out_of_memory(void);
#define MUST(allocation) ((allocation) ? (void)0 : out_of_memory())
#define ADD(arena, vec, ...) MUST(PUSH(arena, vec, __VA_ARGS__))
const char *text_of(struct arena *arena, MlirStringRef string);

/* Whether any of MLIR's handles is not null, and whether two are the same. */
#define EXISTS(handle) ((handle).ptr != NULL)
#define SAME(a, b) ((a).ptr == (b).ptr)

typedef VEC(MlirOperation) op_list;
typedef VEC(MlirValue) value_vec;

#define FOR_EACH_OP(op, block)                                                                     \
    for (MlirOperation op = mlirBlockGetFirstOperation(block), next_##op;                          \
         EXISTS(op) && (next_##op = mlirOperationGetNextInBlock(op), true); op = next_##op)
#define FOR_EACH_USE(use, value)                                                                   \
    for (MlirOpOperand use = mlirValueGetFirstUse(value), next_##use;                              \
         EXISTS(use) && (next_##use = mlirOpOperandGetNextUse(use), true); use = next_##use)

static inline MlirStringRef string_ref(const char *text)
{
    return mlirStringRefCreate(text, strlen(text));
}

static inline span span_of_ref(MlirStringRef string)
{
    return span_of(string.data, string.length);
}

/* An MlirStringCallback for a struct buffer. */
void append_ref(MlirStringRef string, void *buffer);

/* Operations. A null one is of no kind. A `name` that ends in a dot is any of that dialect. */
const char *op_name(MlirOperation op);
bool is_op(MlirOperation op, const char *name);
/* `root` and all that it holds, parents first. A NULL `name` takes every kind. */
op_list find_ops(struct arena *arena, MlirOperation root, const char *name);
MlirOperation enclosing(MlirOperation op, const char *name);
MlirOperation definition(MlirValue value);
MlirBlock body_of(MlirOperation op);
void erase_body(MlirOperation op);
/* Reports an error at the operation. */
#define refuse(op, ...) (report_at(op, __VA_ARGS__), (offkit_status)OFFKIT_UNSUPPORTED)
void report_at(MlirOperation op, const char *format, ...) PRINTF_LIKE(2);

/* Attributes. */
MlirAttribute attribute(MlirOperation op, const char *name);
/* Its text if it is a string or a symbol, and otherwise as it is printed. NULL for a null one. */
const char *attribute_text(struct arena *arena, MlirAttribute value);
/* A string attribute's bytes, which MLIR ends with a NUL; NULL if the operation has none. */
const char *string_attribute(MlirOperation op, const char *name);
void set_attribute(MlirOperation op, const char *name, MlirAttribute value);
void set_string(MlirOperation op, const char *name, const char *text);
void set_symbol(MlirOperation op, const char *name, const char *symbol);
/* Text from the input must not go through these two, where it would be parsed. */
void set_parsed(MlirOperation op, const char *name, const char *format, ...) PRINTF_LIKE(3);
MlirType parse_type(MlirOperation near, const char *text);
void remove_attribute(MlirOperation op, const char *name);

/* Operands come in groups, one for each clause. */
intptr_t group_size(MlirOperation op, int group);
MlirValue group_operand(MlirOperation op, int group, intptr_t index);
void set_group(MlirOperation op, int group, const MlirValue *values, size_t count);

/* Where new operations go, in the order in which they are made: before `next`. */
struct cursor {
    MlirBlock block;
    MlirOperation next; /* null for the block's end */
    MlirLocation location;
};

struct cursor before(MlirOperation op);
struct cursor after(MlirOperation op);
struct cursor start_of(MlirOperation op);
void insert(struct cursor at, MlirOperation op);
/* `attributes` is a dictionary as text, or NULL. A null `result` type makes no result. */
MlirOperation emit_op(struct cursor at, const char *name, MlirType result, const char *attributes,
                      const MlirValue *operands, size_t count);
/* Likewise with the type as text, giving the result. The operands come last. */
#define EMIT(at, name, type, attributes, ...)                                                      \
    emit_value(at, name, type, attributes, (const MlirValue[]){__VA_ARGS__},                       \
               sizeof((const MlirValue[]){__VA_ARGS__}) / sizeof(MlirValue))
MlirValue emit_value(struct cursor at, const char *name, const char *type, const char *attributes,
                     const MlirValue *operands, size_t count);
MlirValue emit_cast(struct cursor at, const char *name, MlirType type, MlirValue value);
MlirValue emit_integer(struct cursor at, unsigned width, int64_t value);
/* Widens or narrows an integer, as signed. */
MlirValue emit_resize(struct cursor at, MlirValue value, unsigned width);
MlirValue emit_address(struct cursor at, const char *symbol);
MlirValue emit_clone(struct cursor at, MlirOperation op);
MlirOperation emit_call(struct cursor at, const char *callee, MlirType result,
                        const MlirValue *arguments, size_t count);
/* Add a function or a variable with no body, at the module's end. */
MlirOperation declare_function(MlirOperation module, const char *name, MlirType type);
MlirOperation declare_variable(MlirOperation module, const char *name, const char *type);
