/* The gpu dialect: listing binaries, compiling a gpu.module, and launching.
 *
 * MLIR would embed one object of a gpu.binary, load it with the driver API, and look each kernel up
 * at every launch, all through a library of its own. Here a binary is wrapped like any other
 * images, and a launch is a call of the runtime on the kernel's handle. */
#include "mlir/program.h"

#include "support/text.h"

#include <llvm-c/IRReader.h>
#include <llvm-c/Linker.h>
#include <mlir-c/Dialect/GPU.h>
#include <stdlib.h>

#define LAUNCH "offkit.launch"
#define LAUNCH_CLUSTERS "offkit.launch_clusters"
#define SYNCHRONIZE "mgpuStreamSynchronize"

/* The operand groups of gpu.launch_func. Each size is three groups. */
enum { GRID = 1, BLOCK = 4, CLUSTER = 7, SHARED_BYTES = 10, ARGUMENTS, STREAM };

extern const span launch_support;

/* The quoted value of a field in an attribute's printed form. Defaults are not printed. */
static const char *field(struct arena *arena, const char *text, const char *key,
                         const char *otherwise)
{
    const char *value = strstr(text, key);
    if (!value)
        return otherwise;
    value += strlen(key);
    return text_of(arena, mlirStringRefCreate(value, strcspn(value, "\"")));
}

/* A target of another dialect has no triple. */
static struct device device_of(struct arena *arena, MlirAttribute target)
{
    const char *text = attribute_text(arena, target);
    if (starts_with(text, "#nvvm.target"))
        return (struct device){field(arena, text, "triple = \"", "nvptx64-nvidia-cuda"),
                               field(arena, text, "chip = \"", "sm_75"), OFFKIT_RUNTIME_CUDA};
    if (starts_with(text, "#rocdl.target"))
        return (struct device){field(arena, text, "triple = \"", "amdgcn-amd-amdhsa"),
                               field(arena, text, "chip = \"", "gfx900"), OFFKIT_RUNTIME_HIP};
    return (struct device){0};
}

/* `#gpu.select_object<...>` holds an index or a target, and by default takes the first. */
static bool is_selected(struct arena *arena, MlirOperation op, MlirAttribute target, intptr_t index)
{
    const char *handler = attribute_text(arena, attribute(op, "offloadingHandler"));
    const char *choice = handler ? strchr(handler, '<') : NULL;
    if (!choice || choice[1] == '>')
        return index == 0;
    if (choice[1] != '#')
        return index == strtol(choice + 1, NULL, 10);
    const char *own = attribute_text(arena, target);
    return starts_with(choice + 1, own) && same_text(choice + 1 + strlen(own), ">");
}

offkit_status list_binaries(struct program *program, MlirOperation module)
{
    struct arena *arena = program->arena;
    op_list ops = find_ops(arena, module, "gpu.");
    FOR_EACH (op, ops) {
        struct gpu_binary binary = {.is_source = is_op(*op, "gpu.module")};
        if (!binary.is_source && !is_op(*op, "gpu.binary"))
            continue;
        binary.name = string_attribute(*op, "sym_name");
        binary.location = location_text(program, mlirOperationGetLocation(*op));
        MUST(binary.handle_prefix = arena_printf(arena, "__offkit_%" PRIx64 "_%zu_",
                                                 program->fingerprint, program->binaries.count));
        MlirAttribute list = attribute(*op, binary.is_source ? "targets" : "objects");
        for (intptr_t i = 0; EXISTS(list) && i < mlirArrayAttrGetNumElements(list); i++) {
            MlirAttribute item = mlirArrayAttrGetElement(list, i);
            MlirAttribute target = binary.is_source ? item : mlirGPUObjectAttrGetTarget(item);
            span bytes =
                binary.is_source ? (span){0} : span_of_ref(mlirGPUObjectAttrGetObject(item));
            ADD(arena, &binary.objects,
                (struct gpu_object){device_of(arena, target), bytes,
                                    is_selected(arena, *op, target, i)});
        }
        ADD(arena, &program->outline.binaries, binary);
        ADD(arena, &program->binaries, *op);
    }
    return OFFKIT_OK;
}

/* Notes each kernel that is launched, and leaves the name of its handle on the launch. */
offkit_status list_launches(struct program *program)
{
    struct arena *arena = program->arena;
    struct map binaries = {0}, kernels = {0};
    for (size_t i = 0; i < program->binaries.count; i++) {
        size_t *slot =
            map_at(arena, &binaries, span_of_string(program->outline.binaries.items[i].name));
        MUST(slot);
        *slot = i;
    }
    op_list launches = program->binaries.count
                           ? find_ops(arena, program->host.module, "gpu.launch_func")
                           : (op_list){0};
    FOR_EACH (launch, launches) {
        MlirAttribute kernel = attribute(*launch, "kernel");
        size_t index = map_get(&binaries, span_of_ref(mlirSymbolRefAttrGetRootReference(kernel)));
        if (index == MAP_MISSING || EXISTS(enclosing(*launch, "omp.target")))
            return refuse(*launch, "only the host can launch, from one of its module's binaries");
        struct gpu_binary *binary = &program->outline.binaries.items[index];
        const char *name = mlirSymbolRefAttrGetLeafReference(kernel).data;
        const char *handle = arena_printf(arena, "%s%s", binary->handle_prefix, name);
        size_t *seen = handle ? map_at(arena, &kernels, span_of_string(handle)) : NULL;
        MUST(seen);
        if (*seen == MAP_MISSING)
            ADD(arena, &binary->launched,
                (struct gpu_launch){name, location_text(program, mlirOperationGetLocation(*launch)),
                                    handle});
        *seen = 0;
        set_string(*launch, "offkit.handle", handle);
    }
    return OFFKIT_OK;
}

static MlirValue stack_slots(struct cursor at, MlirType type, size_t count)
{
    MlirValue slots =
        EMIT(at, "llvm.alloca", "!llvm.ptr", NULL, emit_integer(at, 32, (int64_t)count));
    set_attribute(definition(slots), "elem_type", mlirTypeAttrGet(type));
    return slots;
}

/* An array of pointers to the arguments, on the stack. */
static MlirValue argument_array(struct cursor at, MlirOperation launch)
{
    intptr_t count = group_size(launch, ARGUMENTS);
    MlirValue array = stack_slots(at, parse_type(launch, "!llvm.ptr"), (size_t)count + 1);
    for (intptr_t i = 0; i < count; i++) {
        MlirValue value = group_operand(launch, ARGUMENTS, i);
        MlirValue slot = stack_slots(at, mlirValueGetType(value), 1);
        MlirValue element =
            EMIT(at, "llvm.getelementptr", "!llvm.ptr", "{elem_type = !llvm.ptr}", array);
        set_parsed(definition(element), "rawConstantIndices", "array<i32: %zd>", i);
        emit_op(at, "llvm.store", (MlirType){0}, NULL, (MlirValue[]){value, slot}, 2);
        emit_op(at, "llvm.store", (MlirType){0}, NULL, (MlirValue[]){slot, element}, 2);
    }
    return array;
}

static offkit_status lower_launch(struct job *job, MlirOperation launch)
{
    struct cursor at = before(launch);
    bool has_clusters = group_size(launch, CLUSTER), is_async = group_size(launch, STREAM);
    if (has_clusters && job->side->device.vendor == OFFKIT_RUNTIME_HIP)
        return refuse(launch, "HIP cannot launch clusters");
    if (group_size(launch, 0) || mlirOperationGetNumResults(launch))
        return refuse(launch, "a launch may wait for one token, and then must itself be async");
    MlirValue stack = emit_value(at, "llvm.intr.stacksave", "!llvm.ptr", NULL, NULL, 0);
    MlirValue stream = is_async ? group_operand(launch, STREAM, 0)
                                : emit_value(at, "llvm.mlir.zero", "!llvm.ptr", NULL, NULL, 0);
    MlirValue arguments[13] = {emit_address(at, string_attribute(launch, "offkit.handle")),
                               argument_array(at, launch), stream};
    size_t count = 3;
    arguments[count++] = group_size(launch, SHARED_BYTES) ? group_operand(launch, SHARED_BYTES, 0)
                                                          : emit_integer(at, 32, 0);
    for (int group = GRID; group < (has_clusters ? SHARED_BYTES : CLUSTER); group++)
        arguments[count++] = emit_resize(at, group_operand(launch, group, 0), 32);
    emit_call(at, has_clusters ? LAUNCH_CLUSTERS : LAUNCH, (MlirType){0}, arguments, count);
    emit_op(at, "llvm.intr.stackrestore", (MlirType){0}, NULL, &stack, 1);
    if (!is_async)
        emit_call(at, SYNCHRONIZE, (MlirType){0}, &stream, 1);
    mlirOperationDestroy(launch);
    return OFFKIT_OK;
}

offkit_status lower_launches(struct job *job)
{
    if (!job->program->binaries.count)
        return OFFKIT_OK;
    op_list launches = find_ops(job->arena, job->module, "gpu.launch_func");
    FOR_EACH (launch, launches)
        TRY(lower_launch(job, *launch));
    FOR_EACH (op, job->program->binaries)
        mlirOperationDestroy(*op);
    FOR_EACH (binary, job->program->outline.binaries) {
        FOR_EACH (launched, binary->launched) {
            MlirOperation handle = declare_variable(job->module, launched->handle, "i8");
            if (!job->side->for_jit)
                set_parsed(handle, "value", "0 : i8");
        }
    }
    require_function(job, LAUNCH,
                     "!llvm.func<void (ptr, ptr, ptr, i32, i32, i32, i32, i32, i32, i32)>");
    require_function(
        job, LAUNCH_CLUSTERS,
        "!llvm.func<void (ptr, ptr, ptr, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32)>");
    require_function(job, SYNCHRONIZE, "!llvm.func<void (ptr)>");
    remove_attribute(job->module, "gpu.container_module");
    return OFFKIT_OK;
}

/* HIP's functions are CUDA's under other names. */
static const char *support_for_hip(struct arena *arena)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    span rest = launch_support, cuda = SPAN_LITERAL("cuda");
    for (size_t at; (at = span_find(rest, cuda)) < rest.size;
         rest = span_from(rest, at + cuda.size)) {
        buffer_append(&text, rest.data, at);
        buffer_puts(&text, "hip");
    }
    buffer_append(&text, rest.data, rest.size);
    return text_of(arena, string_ref(buffer_string(&text)));
}

offkit_status link_launch_support(struct job *job)
{
    offkit_runtime vendor = job->side->device.vendor;
    if (!vendor)
        return OFFKIT_OK;
    span text =
        vendor == OFFKIT_RUNTIME_HIP ? span_of_string(support_for_hip(job->arena)) : launch_support;
    LLVMMemoryBufferRef memory =
        LLVMCreateMemoryBufferWithMemoryRangeCopy((const char *)text.data, text.size, "launch.ll");
    LLVMModuleRef support;
    char *problem;
    if (LLVMParseIRInContext2(job->session.context, memory, &support, &problem))
        return refuse(job->module, "%s", problem);
    LLVMSetTarget(support, LLVMGetTarget(job->ir));
    LLVMSetDataLayout(support, LLVMGetDataLayoutStr(job->ir));
    /* The linker takes a linkonce function if it is declared, so drop what nothing calls. */
    VEC(const char *) taken = {0};
    for (LLVMValueRef f = LLVMGetFirstFunction(support); f; f = LLVMGetNextFunction(f)) {
        const char *name = text_of(job->arena, string_ref((const char *)name_of(f).data));
        LLVMValueRef wanted = is_defined(f) ? LLVMGetNamedFunction(job->ir, name) : NULL;
        if (wanted && !is_defined(wanted) && !LLVMGetFirstUse(wanted))
            LLVMDeleteFunction(wanted);
        else if (wanted && !is_defined(wanted))
            ADD(job->arena, &taken, name);
    }
    if (LLVMLinkModules2(job->ir, support))
        return refuse(job->module, "%s", job->session.first_error.message);
    FOR_EACH (name, taken)
        make_local(LLVMGetNamedFunction(job->ir, *name));
    return OFFKIT_OK;
}

offkit_status prepare_gpu_module(struct job *job)
{
    static const char *const dialects[] = {"llvm.", "nvvm.", "rocdl.", NULL};
    const struct device *device = &job->side->device;
    const char *pipeline = "convert-nvgpu-to-nvvm,convert-gpu-to-nvvm,convert-nvvm-to-llvm,"
                           "reconcile-unrealized-casts";
    if (device->vendor == OFFKIT_RUNTIME_HIP)
        MUST(pipeline = arena_printf(job->arena,
                                     "convert-gpu-to-rocdl{chipset=%.*s runtime=HIP},"
                                     "reconcile-unrealized-casts",
                                     (int)strcspn(device->arch, ":"), device->arch));
    job->module = job->program->binaries.items[job->side->binary];
    describe_module(job, device->triple);
    TRY(run_passes(job->module, pipeline));
    TRY(check_dialects(job->arena, job->module, dialects));
    return retarget(job);
}
