/* The verdict for each GPU, and the words for it. */
#include "analyze/check/answer.h"

#include "container/select.h"
#include "support/text.h"
#include "target/driver.h"

enum { MOST_NAMED = 3 };

/* What the units that load have in common. */
struct summary {
    const offkit_image *jit; /* the one that asks most of the driver */
    const struct fit *newest_ptx;
    const char *targets[MOST_NAMED]; /* of the native images */
    size_t target_count;
    bool has_more_targets;
};

static void note_target(struct summary *summary, const char *target)
{
    for (size_t i = 0; i < summary->target_count; i++)
        if (same_text(summary->targets[i], target))
            return;
    if (summary->target_count < MOST_NAMED)
        summary->targets[summary->target_count++] = target;
    else
        summary->has_more_targets = true;
}

static uint32_t ptx_order(const struct fit *fit)
{
    return fit ? (uint32_t)fit->ptx_major << 16 | fit->ptx_minor : 0;
}

static struct summary tally(const struct trial *trial)
{
    struct summary summary = {0};
    offkit_answer *answer = trial->answer;
    for (const struct fit *fit = trial->fits; fit < trial->fits + trial->check->units.count;
         fit++) {
        answer->native += fit->outcome == FITS_NATIVE;
        answer->jit += fit->outcome == FITS_JIT;
        answer->link += fit->outcome == FITS_LINK;
        answer->spare += fit->outcome == FITS_SPARE;
        answer->needs_cuda = MAX_OF(answer->needs_cuda, fit->needs_cuda);
        if (ptx_order(fit) > ptx_order(summary.newest_ptx))
            summary.newest_ptx = fit;
        if (fit->outcome == FITS_NATIVE)
            note_target(&summary, shown_target(trial->check->images.items[fit->image]));
        if (fit->outcome == FITS_JIT && (!summary.jit || summary.newest_ptx == fit))
            summary.jit = trial->check->images.items[fit->image];
    }
    answer->needs_branch = branch_of_cuda(answer->needs_cuda);
    if (summary.newest_ptx)
        answer->ptx_version =
            arena_printf(trial->check->arena, "%u.%u", summary.newest_ptx->ptx_major,
                         summary.newest_ptx->ptx_minor);
    return summary;
}

static size_t judged(const offkit_answer *answer)
{
    return answer->native + answer->jit + answer->link + answer->missing + answer->covered;
}

/* Nothing, if it is all of them. */
static void append_share(struct buffer *out, size_t count, const offkit_answer *answer)
{
    if (count < judged(answer))
        buffer_printf(out, " in %zu of %zu containers", count, judged(answer));
}

static void explain_native(struct buffer *out, const struct summary *summary)
{
    buffer_puts(out, "loads code for ");
    for (size_t i = 0; i < summary->target_count; i++)
        buffer_printf(out, "%s%s", i ? ", " : "", summary->targets[i]);
    buffer_puts(out, summary->has_more_targets ? " and more" : "");
}

static void explain_jit(struct buffer *out, const struct trial *trial,
                        const struct summary *summary)
{
    const offkit_answer *answer = trial->answer;
    offkit_kind kind = summary->jit ? summary->jit->kind : OFFKIT_KIND_UNKNOWN;
    if (kind == OFFKIT_KIND_SPIRV)
        buffer_puts(out, "HIP compiles SPIR-V");
    else if (kind == OFFKIT_KIND_BITCODE)
        buffer_puts(out, "libomptarget compiles bitcode");
    else if (answer->ptx_version)
        buffer_printf(out, "the driver compiles %sPTX %s", trial->relinks ? "and links " : "",
                      answer->ptx_version);
    else
        buffer_puts(out, "the driver links relocatable code");
    append_share(out, answer->jit, answer);
}

static void explain_partial(struct buffer *out, const offkit_answer *answer)
{
    size_t kernels = 0;
    for (size_t i = 0; i < answer->gap_count; i++)
        kernels += answer->gaps[i].kernels.count;
    if (kernels)
        buffer_printf(out, "%zu kernel%s", kernels, kernels == 1 ? "" : "s");
    else
        buffer_puts(out, "the code");
    append_share(out, answer->missing, answer);
    if (answer->gaps[0].specialized)
        buffer_printf(out, " %s for other GPUs only", kernels > 1 ? "are" : "is");
    else
        buffer_puts(out, " cannot load");
}

static void explain_no(struct buffer *out, const offkit_answer *answer)
{
    const offkit_gap *gap = &answer->gaps[0];
    buffer_puts(out, gap->reason);
    if (gap->nearest && !strstr(gap->reason, gap->targets))
        buffer_printf(out, " (%s for %s)", answer->gap_count > 1 ? "parts are built" : "built",
                      gap->targets);
}

static void explain_driver(struct buffer *out, const offkit_answer *answer)
{
    buffer_printf(out, "; needs a driver for CUDA %u.%u", CUDA_PARTS(answer->needs_cuda));
    if (answer->needs_branch)
        buffer_printf(out, " (r%u)", answer->needs_branch);
    buffer_puts(out, " or later");
}

static const char *explain_ignorance(const offkit_report *report)
{
    for (size_t i = 0; i < report->problem_count; i++)
        if (report->problems[i].status != OFFKIT_ABSENT)
            return report->images ? "part of the file cannot be read" : "the file cannot be read";
    return "the device code is not in this file";
}

static void explain(struct buffer *out, const struct trial *trial, const struct summary *summary)
{
    const offkit_answer *answer = trial->answer;
    const struct check *check = trial->check;
    switch (answer->verdict) {
    case OFFKIT_VERDICT_NONE:
        buffer_puts(out, answer->covered      ? "its device code defines no kernels or variables"
                         : check->is_narrowed ? "no image matches"
                                              : "no device code");
        return;
    case OFFKIT_VERDICT_UNKNOWN: buffer_puts(out, explain_ignorance(check->report)); return;
    case OFFKIT_VERDICT_NO: explain_no(out, answer); return;
    case OFFKIT_VERDICT_NATIVE: explain_native(out, summary); break;
    case OFFKIT_VERDICT_JIT: explain_jit(out, trial, summary); break;
    case OFFKIT_VERDICT_LINK:
        buffer_puts(out, "has code for this GPU, which awaits a device link");
        append_share(out, answer->link, answer);
        break;
    case OFFKIT_VERDICT_PARTIAL: explain_partial(out, answer); break;
    }
    if (answer->jit && answer->verdict != OFFKIT_VERDICT_JIT) {
        buffer_puts(out, "; ");
        explain_jit(out, trial, summary);
    }
    if (answer->condition)
        buffer_printf(out, "; only if the GPU is %s", answer->condition);
    if (answer->jit && answer->needs_cuda > answer->device.cuda)
        explain_driver(out, answer);
}

static offkit_verdict decide(const struct trial *trial, bool runs)
{
    const offkit_answer *answer = trial->answer;
    /* What could not be read may hold the missing kernels, or lack others. */
    if (trial->check->report->problem_count)
        return OFFKIT_VERDICT_UNKNOWN;
    if (answer->missing)
        return runs ? OFFKIT_VERDICT_PARTIAL : OFFKIT_VERDICT_NO;
    return answer->link     ? OFFKIT_VERDICT_LINK
           : answer->jit    ? OFFKIT_VERDICT_JIT
           : answer->native ? OFFKIT_VERDICT_NATIVE
                            : OFFKIT_VERDICT_NONE;
}

static offkit_status answer_for(struct check *check, struct names *names, offkit_answer *answer,
                                offkit_error *err)
{
    CLEANUP(buffer_free) struct buffer reason = {0};
    struct trial trial = {check, .answer = answer};
    bool runs;
    TRY(parse_gpu(answer->device.gpu.name, &trial.gpu, err));
    answer->device.gpu = target_name(&trial.gpu);
    if (trial.gpu.vendor != VENDOR_NVIDIA)
        answer->device.cuda = 0;
    TRY(fit_units(&trial, err));
    TRY(find_gaps(&trial, names, &runs, err));
    answer->condition = find_condition(&trial);
    struct summary summary = tally(&trial);
    answer->verdict = decide(&trial, runs);
    answer->nearest = answer->gap_count ? answer->gaps[0].nearest : NULL;
    explain(&reason, &trial, &summary);
    answer->reason = check_keep_printable(check, buffer_string(&reason));
    NEED(!reason.failed);
    return OFFKIT_OK;
}

offkit_status answer_for_devices(struct check *check, offkit_devices devices, offkit_error *err)
{
    struct names names = {0};
    offkit_answer *answers = NEW(check->arena, offkit_answer, devices.count);
    NEED(answers);
    for (size_t i = 0; i < devices.count; i++) {
        answers[i].device = devices.items[i];
        TRY(answer_for(check, &names, &answers[i], err));
    }
    check->report->answers = answers;
    check->report->answer_count = devices.count;
    return OFFKIT_OK;
}
