/* From a side's MLIR to its LLVM IR and code; and if that kills MLIR or LLVM, finding out why. */
#include "mlir/program.h"

#include "base/output.h"
#include "support/text.h"

#include <llvm-c/BitWriter.h>
#include <mlir-c/Target/LLVMIR.h>
#include <stdlib.h>
#include <unistd.h>

LLVMValueRef named_value(LLVMModuleRef ir, const char *name)
{
    LLVMValueRef function = LLVMGetNamedFunction(ir, name);
    return function ? function : LLVMGetNamedGlobal(ir, name);
}

static struct unit *unit_for(struct program *program, const struct side *side)
{
    FOR_EACH (ready, program->devices) {
        if (side->kind == SIDE_OPENMP &&
            same_cpu(string_attribute(ready->module, "llvm.target_triple"), side->device.triple))
            return ready;
    }
    return &program->host;
}

static char host_level(const struct program *program)
{
    return optimization_for(program->options->link, false);
}

static offkit_status prepare(struct job *job, const struct side *side, offkit_error *err)
{
    struct program *program = (struct program *)side->program;
    *job = (struct job){program, side, program->arena, unit_for(program, side)};
    job->module = job->unit->module;
    program->file = job->unit->file;
    program->err = err;
    session_start(&job->session);
    const char *triple = side->kind == SIDE_HOST ? program->outline.host : side->device.triple;
    const char *arch = side->device.arch ? side->device.arch : "";
    const char *processor = text_of(job->arena, mlirStringRefCreate(arch, strcspn(arch, ":")));
    TRY_AT(session_target(&job->session, triple, processor, "", host_level(program), err), "%s",
           program->file);
    switch (side->kind) {
    case SIDE_HOST: return prepare_host(job);
    case SIDE_OPENMP: return prepare_device(job);
    default: return prepare_gpu_module(job);
    }
}

static offkit_status save(const struct job *job, const char *extension, span bytes,
                          offkit_error *err)
{
    const struct side *side = job->side;
    const char *prefix = job->program->options->link->save_temps;
    const char *name = side->kind == SIDE_HOST ? "host"
                       : side->device.arch     ? side->device.arch
                                               : side->device.triple;
    if (side->kind == SIDE_GPU_MODULE)
        name = arena_printf(job->arena, "%s-%zu", name, side->binary);
    offkit_output file = {name ? arena_printf(job->arena, "%s.%s.%s", prefix, name, extension)
                               : NULL};
    struct rope rope = {.arena = job->arena};
    NEED(file.path);
    rope_add(&rope, bytes);
    return output_rope(&file, &rope, err);
}

/* Prints the side as it now is, if that is wanted as the result or among the temporary files. */
static offkit_status pass_stage(struct job *job, enum stage stage, struct buffer *result,
                                offkit_error *err)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    bool is_kept = job->program->options->link->save_temps, is_last = job->side->stage == stage;
    if (!is_kept && !is_last)
        return OFFKIT_OK;
    if (stage == STAGE_MLIR) {
        if (job->side->kind != SIDE_GPU_MODULE)
            state_entries(job);
        mlirOperationPrint(job->module, append_ref, &text);
    } else {
        buffer_puts(&text, LLVMPrintModuleToString(job->ir));
    }
    NEED(!text.failed);
    if (is_last)
        buffer_append(result, text.data, text.size);
    return is_kept
               ? save(job, stage == STAGE_MLIR ? "mlir" : "ll", span_of(text.data, text.size), err)
               : OFFKIT_OK;
}

/* Each map's place becomes a string, for the runtime's messages. LLVM looks through all the
 * module's variables before it adds one, so they are kept only for debugging, as clang does. */
static void forget_map_places(struct job *job)
{
    op_list maps = find_ops(job->arena, job->module, "omp.map.info");
    FOR_EACH (map, maps)
        mlirOperationSetLocation(*map, mlirLocationUnknownGet(job->program->context));
}

static offkit_status make_ir(struct job *job, offkit_error *err)
{
    if (job->side->kind != SIDE_GPU_MODULE)
        label_regions(job);
    if (!job->program->options->link->debug)
        forget_map_places(job);
    job->ir = mlirTranslateModuleToLLVMIR(job->module, job->session.context);
    TRY(err->status);
    /* LLVM's verifier has printed why. Dying brings blame(), which finds where. */
    if (!job->ir)
        _exit(EXIT_FAILURE);
    switch (job->side->kind) {
    case SIDE_HOST: return finish_host(job);
    case SIDE_OPENMP: return finish_device(job);
    default: return OFFKIT_OK;
    }
}

static offkit_status make_object(struct job *job, struct buffer *result, offkit_error *err)
{
    char passes[] = "default<O?>";
    *strchr(passes, '?') = host_level(job->program);
    TRY_AT(session_run(&job->session, job->ir, passes, err), "%s", job->unit->file);
    TRY_AT(session_emit(&job->session, job->ir, result, err), "%s", job->unit->file);
    return OFFKIT_OK;
}

offkit_status translate(const void *side, struct buffer *result, offkit_error *err)
{
    struct job job;
    TRY(prepare(&job, side, err));
    TRY(pass_stage(&job, STAGE_MLIR, result, err));
    if (job.side->stage == STAGE_MLIR)
        return OFFKIT_OK;
    TRY(make_ir(&job, err));
    TRY(pass_stage(&job, STAGE_LLVM, result, err));
    if (job.side->stage == STAGE_LLVM)
        return OFFKIT_OK;
    if (job.side->kind == SIDE_HOST)
        return make_object(&job, result, err);
    append_memory(result, LLVMWriteBitcodeToMemoryBuffer(job.ir));
    return OFFKIT_OK;
}

/* Whether the module stays valid without the operation, or without a function's code. */
static bool is_suspect(MlirOperation op)
{
    MlirOperation parent = mlirOperationGetParentOperation(op);
    if (is_op(op, "llvm.func"))
        return EXISTS(body_of(op));
    /* What is last in its block is a terminator, or the only thing that its parent may hold. */
    return EXISTS(enclosing(op, "llvm.func")) && !mlirOperationGetNumResults(op) &&
           EXISTS(mlirOperationGetNextInBlock(op)) && !is_op(parent, "omp.atomic.capture");
}

struct trial {
    struct job *job;
    op_list suspects;
    size_t kept; /* the rest are taken out */
};

static offkit_status try_without(const void *context, struct buffer *result, offkit_error *err)
{
    const struct trial *trial = context;
    struct job *job = trial->job;
    job->program->err = err;
    for (size_t i = trial->suspects.count; i-- > trial->kept;) {
        MlirOperation op = trial->suspects.items[i];
        if (!is_op(op, "llvm.func")) {
            mlirOperationDestroy(op);
            continue;
        }
        erase_body(op);
        set_parsed(op, "linkage", "#llvm.linkage<external>");
    }
    job->ir = mlirTranslateModuleToLLVMIR(job->module, job->session.context);
    if (!job->ir)
        _exit(EXIT_FAILURE);
    if (job->side->kind == SIDE_OPENMP && job->side->device.arch)
        use_vendor_math(job);
    return make_object(job, result, err);
}

offkit_status blame(const void *side, struct buffer *result, offkit_error *err)
{
    struct job job;
    (void)result;
    TRY(prepare(&job, side, err));
    struct trial trial = {&job};
    if (job.side->kind != SIDE_GPU_MODULE)
        label_regions(&job);
    op_list ops = find_ops(job.arena, job.module, NULL);
    FOR_EACH (op, ops) {
        if (is_suspect(*op))
            ADD(job.arena, &trial.suspects, *op);
    }
    /* Finds the fewest suspects with which it still dies. The last of those is to blame. */
    size_t low = 0, high = trial.suspects.count + 1;
    offkit_error death = {0}, outcome;
    while (low < high) {
        span ignored;
        trial.kept = low + (high - low) / 2;
        if (child_call(job.arena, "MLIR", try_without, &trial, &ignored, NULL, &outcome))
            high = trial.kept, death = outcome;
        else
            low = trial.kept + 1;
    }
    if (!death.status || !high)
        return OFFKIT_OK;
    MlirOperation culprit = trial.suspects.items[high - 1];
    return refuse(culprit, "cannot translate %s '%s' for %s: %s",
                  is_op(culprit, "llvm.func") ? "something in this" : "this", op_name(culprit),
                  job.side->kind == SIDE_HOST ? "the host" : job.side->device.triple,
                  death.message);
}
