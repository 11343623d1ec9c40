/* Code that was written for the host, made fit for a device: its processor, and for AMD GPUs the
 * address spaces. There the stack and the variables each have their own, and are cast to the
 * generic one, which is what the code expects. */
#include "mlir/program.h"

#include "support/text.h"
#include "target/target.h"

#include <stdlib.h>

enum { AMD_GLOBAL = 1, AMD_STACK = 5 };
enum { PTX_WITH_DYNAMIC_STACK = 73 };

static void move_to_space(MlirOperation op, unsigned space)
{
    MlirValue pointer = mlirOperationGetResult(op, 0);
    MlirType generic = mlirValueGetType(pointer);
    if (mlirLLVMPointerTypeGetAddressSpace(generic))
        return;
    MlirValue cast = emit_cast(after(op), "llvm.addrspacecast", generic, pointer);
    mlirValueSetType(pointer, mlirLLVMPointerTypeGet(mlirTypeGetContext(generic), space));
    FOR_EACH_USE(use, pointer)
    {
        MlirOperation user = mlirOpOperandGetOwner(use);
        if (!SAME(user, definition(cast)) && !is_op(user, "llvm.intr.lifetime.") &&
            !is_op(user, "llvm.intr.stackrestore"))
            mlirOperationSetOperand(user, mlirOpOperandGetOperandNumber(use), cast);
    }
}

static void use_amd_spaces(struct job *job, op_list ops)
{
    struct map moved = {0};
    FOR_EACH_OP(op, body_of(job->module))
    {
        if (!is_op(op, "llvm.mlir.global") ||
            mlirIntegerAttrGetValueInt(attribute(op, "addr_space")))
            continue;
        size_t *slot = map_at(job->arena, &moved, span_of_string(string_attribute(op, "sym_name")));
        MUST(slot);
        *slot = 0;
        set_parsed(op, "addr_space", "%d : i32", AMD_GLOBAL);
    }
    FOR_EACH (op, ops) {
        if (is_op(*op, "llvm.alloca") || is_op(*op, "llvm.intr.stacksave"))
            move_to_space(*op, AMD_STACK);
        if (is_op(*op, "llvm.mlir.addressof")) {
            const char *name = attribute_text(job->arena, attribute(*op, "global_name"));
            if (map_get(&moved, span_of_string(name)) != MAP_MISSING)
                move_to_space(*op, AMD_GLOBAL);
        }
    }
}

/* OpenMP's reductions are built for the size of wavefront that the function states. */
static const char *amd_features(struct arena *arena, const struct target *target)
{
    static const char *const xnack[] = {"", ", \"-xnack\"", ", \"+xnack\""};
    static const char *const sramecc[] = {"", ", \"-sramecc\"", ", \"+sramecc\""};
    bool is_wide = !starts_with(target->processor, "gfx1");
    return arena_printf(arena, "\"+wavefrontsize%d\"%s%s", is_wide ? 64 : 32, xnack[target->xnack],
                        sramecc[target->sramecc]);
}

/* The link uses the newest PTX that any function states, and the device runtime states one that is
 * too old for most GPUs. LLVM tells the oldest that a GPU can take only by using it. */
static offkit_status nvidia_features(struct job *job, const char **features, offkit_error *err)
{
    CLEANUP(buffer_free) struct buffer ptx = {0};
    LLVMModuleRef empty = LLVMModuleCreateWithNameInContext("", job->session.context);
    LLVMSetTarget(empty, job->side->device.triple);
    TRY(session_emit(&job->session, empty, &ptx, err));
    char *minor, *version = strstr(buffer_string(&ptx), ".version ");
    NEED(version);
    unsigned long number = 10 * strtoul(version + strlen(".version "), &minor, 10);
    number += strtoul(minor + 1, NULL, 10);
    number = MAX_OF(number, PTX_WITH_DYNAMIC_STACK);
    const char *stated = attribute_text(job->arena, attribute(job->module, "targets"));
    for (; stated && (stated = strstr(stated, "+ptx")); stated++)
        number = MAX_OF(number, strtoul(stated + strlen("+ptx"), NULL, 10));
    NEED(*features = arena_printf(job->arena, "\"+ptx%lu\"", number));
    /* For blame(), which generates code as the link would. */
    const char *version_feature = arena_printf(job->arena, "+ptx%lu", number);
    NEED(version_feature);
    return session_target(&job->session, job->side->device.triple, job->side->device.arch,
                          version_feature, '0', err);
}

offkit_status retarget(struct job *job)
{
    static const char *const hosts[] = {"target_cpu", "target_features", "tune_cpu",
                                        "frame_pointer"};
    const struct device *device = &job->side->device;
    const char *processor = device->arch, *features = NULL;
    struct target target;
    if (!device->arch &&
        (job->unit->is_ready || same_cpu(device->triple, job->program->outline.host)))
        return OFFKIT_OK;
    if (target_parse(device->arch, &target) && target.vendor == VENDOR_AMD) {
        processor = target.processor;
        MUST(features = amd_features(job->arena, &target));
        use_amd_spaces(job, find_ops(job->arena, job->module, "llvm."));
    } else if (target.vendor == VENDOR_NVIDIA) {
        TRY(nvidia_features(job, &features, job->program->err));
    }
    FOR_EACH_OP(op, body_of(job->module))
    {
        if (!is_op(op, "llvm.func"))
            continue;
        for (size_t i = 0; i < COUNT_OF(hosts); i++)
            remove_attribute(op, hosts[i]);
        if (features) {
            set_string(op, "target_cpu", processor);
            set_parsed(op, "target_features", "#llvm.target_features<[%s]>", features);
        }
    }
    return OFFKIT_OK;
}
