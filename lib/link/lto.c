/* Handing a target's bitcode to the LLVM module. */
#include "link/link.h"

#include "module/llvm.h"
#include "support/text.h"

bool makes_bitcode(const struct job *job)
{
    const offkit_link_options *options = &job->link->options;
    return options->emit == OFFKIT_EMIT_BITCODE ||
           (options->jit && job->target.device != DEVICE_CPU &&
            job->runtimes == 1U << OFFKIT_RUNTIME_OPENMP);
}

static offkit_status add_inputs(struct job *job, struct llvm_job *work, offkit_error *err)
{
    FOR_EACH (unit, job->resolver.taken) {
        span bytes = candidate_of(*unit)->bytes;
        if (image_kind(bytes) == OFFKIT_KIND_BITCODE) {
            NEED(PUSH(&job->arena, &work->inputs, (struct llvm_input){(*unit)->place, bytes}));
            continue;
        }
        FOR_EACH (symbol, (*unit)->symbols)
            NEED(PUSH(&job->arena, &work->native_names, symbol->name));
    }
    return OFFKIT_OK;
}

static offkit_status add_flags(struct job *job, struct llvm_job *work, offkit_error *err)
{
    const offkit_rtl_flags *flags = &job->link->options.rtl_flags;
    for (offkit_rtl_flag flag = 0; flag < OFFKIT_RTL_FLAG_COUNT; flag++) {
        if (!flags->is_set[flag] || !(job->runtimes & 1U << OFFKIT_RUNTIME_OPENMP))
            continue;
        const char *name =
            arena_printf(&job->arena, OFFKIT_RTL_PREFIX "%s", offkit_rtl_flag_name(flag));
        NEED(name && PUSH(&job->arena, &work->constants,
                          (struct llvm_constant){name, flags->values[flag]}));
    }
    return OFFKIT_OK;
}

static const char *spell_setting(enum setting setting, const char *off, const char *on)
{
    return setting == SETTING_ANY ? "" : setting == SETTING_ON ? on : off;
}

static offkit_status set_processor(struct job *job, struct llvm_job *work, offkit_error *err)
{
    const char *arch = job->target.arch ? job->target.arch : "";
    struct target gpu;
    target_parse(arch, &gpu);
    const char *features =
        arena_printf(&job->arena, "%s%s", spell_setting(gpu.xnack, ",-xnack", ",+xnack"),
                     spell_setting(gpu.sramecc, ",-sramecc", ",+sramecc"));
    work->cpu = arena_string(&job->arena, span_of(arch, strcspn(arch, ":")));
    NEED(features && work->cpu);
    work->features = features + (*features == ',');
    return OFFKIT_OK;
}

/* LLVM's OpenMP pass rewrites calls into the device runtime, and knows only its own release's. */
static bool has_foreign_openmp(const struct job *job, unsigned own_release)
{
    FOR_EACH (unit, job->resolver.taken) {
        const struct candidate *taken = candidate_of(*unit);
        unsigned release = bitcode_release(taken->bytes);
        if (taken->code->runtime == OFFKIT_RUNTIME_OPENMP && release && release != own_release)
            return true;
    }
    return false;
}

offkit_status link_bitcode(struct job *job, span *product, offkit_error *err)
{
    const offkit_link_options *options = &job->link->options;
    const struct llvm_module *llvm;
    struct llvm_job work = {.triple = job->target.triple,
                            .passes = options->passes,
                            .is_gpu = job->target.device != DEVICE_CPU,
                            .optimization = options->optimization,
                            .product = options->emit == OFFKIT_EMIT_BITCODE ? LLVM_LIBRARY
                                       : makes_bitcode(job)                 ? LLVM_OPTIMIZED
                                                                            : LLVM_CODE};
    TRY(add_inputs(job, &work, err));
    TRY(add_flags(job, &work, err));
    if (!work.inputs.count && !work.constants.count)
        return OFFKIT_OK;
    TRY(set_processor(job, &work, err));
    TRY(llvm_load(&llvm, err));

    string_list arguments = {0};
    add_words(job, &arguments, "LLVM",
              has_foreign_openmp(job, llvm->release) ? "-openmp-opt-disable" : NULL, NULL);
    add_arguments(job, OFFKIT_TOOL_LLVM, NULL, &arguments);
    NEED(!job->arena.failed);
    work.arguments = arguments.items;
    work.argument_count = arguments.count;
    size_t logged = job->log.size;
    offkit_status status =
        child_call(&job->arena, "LLVM", llvm->link, &work, product, &job->log, err);
    /* A child's last words are in the error already. */
    if (status == OFFKIT_MALFORMED && !options->verbose)
        job->log.size = logged;
    return status;
}
