#include "check_print.h"

#include "command.h"
#include "support/json.h"

#include <offkit/symbols.h>
#include <stdio.h>

#define FLUSH_SIZE (64 * KIB)

static void print_cuda(struct json *json, const char *key, unsigned cuda)
{
    char text[32];
    snprintf(text, sizeof text, "%u.%u", cuda / 1000, cuda % 1000 / 10);
    json_string(json, key, cuda ? text : NULL);
}

static void print_names(struct json *json, const char *key, offkit_names names)
{
    json_open(json, key, '[');
    FOR_EACH (name, names) {
        char *demangled = offkit_demangle(*name);
        json_open(json, NULL, '{');
        json_string(json, "name", *name);
        json_string(json, "demangled", demangled);
        json_close(json, '}');
        offkit_free(demangled);
        if (json->out->size > FLUSH_SIZE)
            flush(json->out);
    }
    json_close(json, ']');
}

static void print_gap(struct json *json, const offkit_gap *gap)
{
    json_open(json, NULL, '{');
    json_number(json, "containers", gap->containers);
    json_string(json, "targets", gap->targets);
    json_string(json, "nearest", gap->nearest);
    json_string(json, "reason", gap->reason);
    json_bool(json, "specialized", gap->specialized);
    print_names(json, "kernels", gap->kernels);
    print_names(json, "variables", gap->variables);
    json_close(json, '}');
}

static void print_answer(struct json *json, const offkit_answer *answer)
{
    json_open(json, NULL, '{');
    json_string(json, "gpu", answer->device.gpu.name);
    print_cuda(json, "driver_cuda", answer->device.cuda);
    json_string(json, "verdict", offkit_verdict_name(answer->verdict));
    json_string(json, "reason", answer->reason);
    json_string(json, "nearest", answer->nearest);
    json_string(json, "condition", answer->condition);
    json_string(json, "ptx_version", answer->ptx_version);
    print_cuda(json, "needs_cuda", answer->needs_cuda);
    json_optional(json, "needs_driver", answer->needs_branch, answer->needs_branch);
    json_open(json, "containers", '{');
    json_number(json, "native", answer->native);
    json_number(json, "jit", answer->jit);
    json_number(json, "link", answer->link);
    json_number(json, "missing", answer->missing);
    json_number(json, "covered", answer->covered);
    json_number(json, "spare", answer->spare);
    json_close(json, '}');
    json_open(json, "gaps", '[');
    for (size_t i = 0; i < answer->gap_count; i++)
        print_gap(json, &answer->gaps[i]);
    json_close(json, ']');
    json_close(json, '}');
}

static void print_wholeness(struct json *json, const offkit_report *checked)
{
    json_string(json, "verdict", wholeness_word(checked));
    json_number(json, "opaque_images", checked->opaque_images);
    json_number(json, "entries", checked->entries);
    json_number(json, "wrappers", checked->wrappers);
    json_open(json, "findings", '[');
    for (size_t i = 0; i < checked->finding_count; i++) {
        const offkit_finding *finding = &checked->findings[i];
        json_open(json, NULL, '{');
        json_string(json, "kind", offkit_finding_kind_name(finding->kind));
        json_string(json, "member", finding->member);
        json_optional(json, "image", finding->image >= 0, (uint64_t)finding->image);
        json_string(json, "symbol", finding->symbol);
        json_string(json, "message", finding->message);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void print_report(struct json *json, const offkit_report *checked, bool for_gpus)
{
    json_open(json, NULL, '{');
    json_string(json, "path", checked->path);
    json_number(json, "images", checked->images);
    if (for_gpus) {
        json_open(json, "gpus", '[');
        for (size_t i = 0; i < checked->answer_count; i++)
            print_answer(json, &checked->answers[i]);
        json_close(json, ']');
    } else {
        print_wholeness(json, checked);
    }
    json_open(json, "problems", '[');
    for (size_t i = 0; i < checked->problem_count; i++)
        json_string(json, NULL, checked->problems[i].message);
    json_close(json, ']');
    json_close(json, '}');
}

void print_reports_json(struct buffer *out, const offkit_reports *reports, bool for_gpus)
{
    struct json json = {.out = out, .inline_depth = for_gpus ? 8 : 4};
    json_open(&json, NULL, '{');
    json_number(&json, "version", 1);
    json_open(&json, "files", '[');
    FOR_EACH (checked, *reports) {
        if (!(*checked)->skipped)
            print_report(&json, *checked, for_gpus);
    }
    json_close(&json, ']');
    json_open(&json, "skipped", '[');
    FOR_EACH (checked, *reports) {
        if ((*checked)->skipped)
            json_string(&json, NULL, (*checked)->problems[0].message);
    }
    json_close(&json, ']');
    json_number(&json, "without_code", reports->without_code);
    json_close(&json, '}');
}
