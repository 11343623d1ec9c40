/* Mapping a memref.
 *
 * omp.map.info accepts one, but MLIR lowers it to a descriptor {allocated, aligned, offset, sizes,
 * strides}, which is no pointer and cannot be translated. What is meant is its elements. So the map
 * becomes one of those, and a region builds its own descriptor around the device's copy. */
#include "mlir/program.h"

#define ORIGINAL_TYPE "offkit.memref"

enum { ALLOCATED, ALIGNED, OFFSET, SIZES, STRIDES };

/* Inside a region, a global that it maps stands for the device's copy. */
static void use_mapped_globals(struct arena *arena, MlirOperation region)
{
    op_list maps = region_maps(arena, region), uses = find_ops(arena, region, "memref.get_global");
    FOR_EACH (use, uses) {
        for (size_t i = 0; i < maps.count; i++) {
            MlirOperation mapped = definition(group_operand(maps.items[i], MAP_VARIABLE, 0));
            MlirValue own = mlirOperationGetResult(*use, 0), copy = map_argument(region, i);
            if (is_op(mapped, "memref.get_global") &&
                SAME(mlirValueGetType(own), mlirValueGetType(copy)) &&
                SAME(attribute(mapped, "name"), attribute(*use, "name"))) {
                mlirValueReplaceAllUsesOfWith(own, copy);
                mlirOperationDestroy(*use);
                break;
            }
        }
    }
}

offkit_status note_memref_maps(struct arena *arena, MlirOperation module)
{
    op_list maps = find_ops(arena, module, "omp.map.info");
    op_list regions = find_ops(arena, module, "omp.target");
    FOR_EACH (region, regions)
        use_mapped_globals(arena, *region);
    FOR_EACH (map, maps) {
        MlirType type = mlirValueGetType(group_operand(*map, MAP_VARIABLE, 0));
        if (!mlirTypeIsAMemRef(type) && !mlirTypeIsAUnrankedMemRef(type))
            continue;
        if (!mlirTypeIsAMemRef(type) || !mlirAttributeIsAAffineMap(mlirMemRefTypeGetLayout(type)) ||
            !mlirAffineMapIsIdentity(mlirMemRefTypeGetAffineMap(type)))
            return refuse(*map, "only a ranked memref with the default layout can be mapped");
        if (mlirOperationGetNumOperands(*map) > 1 + group_size(*map, MAP_BOUNDS) ||
            (group_size(*map, MAP_BOUNDS) && mlirShapedTypeGetRank(type) != 1) ||
            !strstr(attribute_text(arena, attribute(*map, "map_capture_type")), "ByRef"))
            return refuse(*map, "a memref must be mapped by reference, with no members, and with "
                                "bounds only if it has one dimension");
        /* The passes convert this type to LLVM's, and would convert the other if it were bare. */
        MlirAttribute original = mlirTypeAttrGet(type);
        set_attribute(*map, "var_type", mlirTypeAttrGet(mlirShapedTypeGetElementType(type)));
        set_attribute(*map, ORIGINAL_TYPE,
                      mlirArrayAttrGet(mlirTypeGetContext(type), 1, &original));
    }
    return OFFKIT_OK;
}

static void set_position(MlirOperation op, int field, intptr_t dimension)
{
    int64_t position[] = {field, dimension};
    set_attribute(
        op, "position",
        mlirDenseI64ArrayGet(mlirOperationGetContext(op), 1 + (field >= SIZES), position));
}

static MlirValue get_field(struct cursor at, MlirValue descriptor, int field, intptr_t dimension)
{
    MlirValue value =
        EMIT(at, "llvm.extractvalue", field < OFFSET ? "!llvm.ptr" : "i64", NULL, descriptor);
    set_position(definition(value), field, dimension);
    return value;
}

static void set_field(struct cursor at, MlirValue *descriptor, int field, intptr_t dimension,
                      MlirValue value)
{
    MlirOperation op = emit_op(at, "llvm.insertvalue", mlirValueGetType(*descriptor), NULL,
                               (MlirValue[]){*descriptor, value}, 2);
    set_position(op, field, dimension);
    *descriptor = mlirOperationGetResult(op, 0);
}

static void rebuild_inside(MlirOperation region, MlirValue argument, MlirValue outside,
                           MlirType type)
{
    struct cursor at = region_start(region);
    MlirValue descriptor = mlirOperationGetResult(
        emit_op(at, "llvm.mlir.poison", mlirValueGetType(argument), NULL, NULL, 0), 0);
    MlirValue stand_in = emit_clone(at, definition(descriptor));
    mlirValueReplaceAllUsesOfWith(argument, stand_in);
    mlirValueSetType(argument, parse_type(region, "!llvm.ptr"));
    set_field(at, &descriptor, ALLOCATED, 0, argument);
    set_field(at, &descriptor, ALIGNED, 0, argument);
    set_field(at, &descriptor, OFFSET, 0, emit_integer(at, 64, 0));
    MlirValue stride = emit_integer(at, 64, 1);
    for (intptr_t i = mlirShapedTypeGetRank(type); i--;) {
        MlirValue size =
            mlirShapedTypeIsDynamicDim(type, i)
                ? pass_integer(region, get_field(before(region), outside, SIZES, i), at)
                : emit_integer(at, 64, mlirShapedTypeGetDimSize(type, i));
        set_field(at, &descriptor, SIZES, i, size);
        set_field(at, &descriptor, STRIDES, i, stride);
        stride = EMIT(at, "llvm.mul", "i64", NULL, stride, size);
    }
    mlirValueReplaceAllUsesOfWith(stand_in, descriptor);
    mlirOperationDestroy(definition(stand_in));
}

static MlirValue whole_bounds(struct cursor at, MlirValue descriptor, MlirType type)
{
    MlirValue one = emit_integer(at, 64, 1), count = one;
    for (intptr_t i = 0; i < mlirShapedTypeGetRank(type); i++)
        count = EMIT(at, "llvm.mul", "i64", NULL, count, get_field(at, descriptor, SIZES, i));
    MlirValue last = EMIT(at, "llvm.sub", "i64", NULL, count, one);
    return EMIT(at, "omp.map.bounds", "!omp.map_bounds_ty",
                "{operandSegmentSizes = array<i32: 1, 1, 0, 0, 0>}", emit_integer(at, 64, 0), last);
}

static offkit_status lower_map(struct arena *arena, MlirOperation map, MlirType type)
{
    MlirValue descriptor = group_operand(map, MAP_VARIABLE, 0);
    MlirValue result = mlirOperationGetResult(map, 0);
    op_list regions = {0};
    FOR_EACH_USE(use, result)
    {
        MlirOperation user = mlirOpOperandGetOwner(use);
        if (is_op(user, "omp.target"))
            ADD(arena, &regions, user);
        else if (is_op(user, "omp.target_data") && mlirBlockGetNumArguments(body_of(user)))
            return refuse(user, "use_device_addr and use_device_ptr cannot go with a memref");
    }
    FOR_EACH (region, regions) {
        op_list maps = region_maps(arena, *region);
        for (size_t i = 0; i < maps.count; i++)
            if (SAME(maps.items[i], map) &&
                !mlirTypeIsALLVMPointerType(mlirValueGetType(map_argument(*region, i))))
                rebuild_inside(*region, map_argument(*region, i), descriptor, type);
    }
    MlirValue elements = get_field(before(map), descriptor, ALIGNED, 0);
    set_group(map, MAP_VARIABLE, &elements, 1);
    mlirValueSetType(result, mlirValueGetType(elements));
    if (!group_size(map, MAP_BOUNDS))
        set_group(map, MAP_BOUNDS, (MlirValue[]){whole_bounds(before(map), descriptor, type)}, 1);
    return OFFKIT_OK;
}

offkit_status lower_memref_maps(struct arena *arena, MlirOperation module)
{
    op_list maps = find_ops(arena, module, "omp.map.info");
    FOR_EACH (map, maps) {
        MlirAttribute original = attribute(*map, ORIGINAL_TYPE);
        remove_attribute(*map, ORIGINAL_TYPE);
        if (EXISTS(original))
            TRY(lower_map(arena, *map, mlirTypeAttrGetValue(mlirArrayAttrGetElement(original, 0))));
    }
    return OFFKIT_OK;
}
