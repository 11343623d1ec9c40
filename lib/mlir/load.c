/* Loading a program: all the work that its sides have in common. */
#include "mlir/program.h"

#include "target/merge.h"

#include <mlir-c/RegisterEverything.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static void hash_ref(MlirStringRef string, void *state)
{
    XXH3_64bits_update(state, string.data, string.length);
}

/* Of the module as MLIR prints it, so comments, layout and bytecode make no difference. */
static uint64_t fingerprint(MlirOperation module)
{
    XXH3_state_t state;
    MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
    mlirOpPrintingFlagsAssumeVerified(flags);
    mlirOpPrintingFlagsUseLocalScope(flags);
    XXH3_64bits_reset(&state);
    mlirOperationPrintWithFlags(module, flags, hash_ref, &state);
    return XXH3_64bits_digest(&state);
}

static bool is_device_module(MlirOperation module)
{
    MlirAttribute says = attribute(module, "omp.is_target_device");
    return EXISTS(says) && mlirAttributeIsABool(says) && mlirBoolAttrGetValue(says);
}

static offkit_status add_module(struct program *program, MlirOperation module)
{
    struct unit unit = {module, program->file, is_device_module(module)};
    op_list nested = find_ops(program->arena, module, "builtin.module");
    if (nested.count > 1)
        return refuse(nested.items[1],
                      "a module may hold other modules only if it holds nothing else");
    if (unit.is_ready) {
        if (!string_attribute(module, "llvm.target_triple"))
            return refuse(module, "a device module needs an llvm.target_triple");
        ADD(program->arena, &program->devices, unit);
    } else if (EXISTS(program->host.module)) {
        return refuse(module, "this is a second host module; compile each on its own, or mark a "
                              "device module with omp.is_target_device = true");
    } else {
        program->host = unit;
        program->fingerprint = fingerprint(module);
        program->outline.is_fortran = EXISTS(attribute(module, "fir.kindmap"));
    }
    return lower(program, module);
}

/* A file is one module, or several side by side. */
static offkit_status add_source(struct program *program, offkit_source source)
{
    MlirOperation top;
    TRY(parse_source(program, source, &top));
    bool is_list = EXISTS(mlirBlockGetFirstOperation(body_of(top)));
    FOR_EACH_OP(op, body_of(top))
    is_list &= is_op(op, "builtin.module");
    if (!is_list)
        return add_module(program, top);
    FOR_EACH_OP(module, body_of(top))
    {
        mlirOperationRemoveFromParent(module);
        TRY(add_module(program, module));
    }
    return OFFKIT_OK;
}

static void add_device(struct program *program, const char *triple, const char *arch)
{
    bool is_gpu = device_of(triple) == DEVICE_NVPTX || device_of(triple) == DEVICE_AMDGPU;
    ADD(program->arena, &program->outline.devices, (struct device){triple, is_gpu ? arch : NULL});
}

static void list_devices(struct program *program)
{
    FOR_EACH (device, program->devices) {
        const char *arch = NULL;
        FOR_EACH (symbol, device->symbols)
            arch = arch ? arch : string_attribute(symbol->op, "target_cpu");
        add_device(program, string_attribute(device->module, "llvm.target_triple"), arch);
    }
    MlirAttribute triples = attribute(program->host.module, "omp.target_triples");
    if (program->devices.count || !EXISTS(triples) || !mlirAttributeIsAArray(triples))
        return;
    for (intptr_t i = 0; i < mlirArrayAttrGetNumElements(triples); i++)
        add_device(program, attribute_text(program->arena, mlirArrayAttrGetElement(triples, i)),
                   NULL);
}

offkit_status load(offkit_sources sources, const offkit_compile_options *options,
                   struct outline **outline, offkit_error *err)
{
    struct program *program = program_new(err);
    program->options = options;
    mlirRegisterAllLLVMTranslations(program->context);
    mlirContextGetOrLoadDialect(program->context, string_ref("omp"));
    FOR_EACH (source, sources)
        TRY(add_source(program, *source));
    if (!EXISTS(program->host.module))
        return invalid(err, "%s: this is a device module; give its host module too", program->file);
    program->file = program->host.file;
    TRY(name_regions(program));
    TRY(sort_symbols(program, &program->host));
    TRY(list_binaries(program, program->host.module));
    TRY(list_launches(program));
    note_host_constants(program);
    FOR_EACH (device, program->devices) {
        program->file = device->file;
        TRY(pair_regions(program, device));
        TRY(sort_symbols(program, device));
    }
    list_devices(program);

    *outline = &program->outline;
    const char *host = string_attribute(program->host.module, "llvm.target_triple");
    (*outline)->host = options->link->host ? options->link->host : host ? host : NATIVE_TRIPLE;
    (*outline)->uses_openmp |= program->host.regions.count ||
                               find_ops(program->arena, program->host.module, "omp.map.info").count;
    (*outline)->requirements = options->requirements
                                   ? options->requirements
                                   : stated_requirements(program->arena, program->host.module);
    return OFFKIT_OK;
}

offkit_status find_binaries(offkit_source source, struct outline **outline, offkit_error *err)
{
    struct program *program = program_new(err);
    MlirOperation module;
    TRY(parse_source(program, source, &module));
    *outline = &program->outline;
    return list_binaries(program, module);
}

MODULE_EXPORT const struct mlir_module offkit_mlir_module = {
    OFFKIT_VERSION,  load,       find_binaries, translate, blame, jit_open,
    jit_add_archive, jit_define, jit_lookup,
};
