/* The attributes through which a module tells the translation what it is for. */
#include "mlir/program.h"

#include "support/text.h"

#include <stdlib.h>

enum { LAST_REQUIREMENT = OFFKIT_REQUIRES_DYNAMIC_ALLOCATORS };

uint32_t stated_requirements(struct arena *arena, MlirOperation module)
{
    const char *text = attribute_text(arena, attribute(module, "omp.requires"));
    uint32_t bits = 0;
    for (uint32_t bit = OFFKIT_REQUIRES_REVERSE_OFFLOAD; text && bit <= LAST_REQUIREMENT; bit *= 2)
        bits |= strstr(text, offkit_requires_name(bit)) ? bit : 0;
    return bits;
}

/* MLIR sizes maps by a layout of its own, whose default would misalign an i64 in a struct. */
static void set_mlir_layout(struct job *job, LLVMTargetDataRef layout)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    LLVMContextRef context = job->session.context;
    const struct {
        const char *name;
        LLVMTypeRef type;
    } types[] = {
        {"i1", LLVMInt1TypeInContext(context)},    {"i8", LLVMInt8TypeInContext(context)},
        {"i16", LLVMInt16TypeInContext(context)},  {"i32", LLVMInt32TypeInContext(context)},
        {"i64", LLVMInt64TypeInContext(context)},  {"i128", LLVMInt128TypeInContext(context)},
        {"f64", LLVMDoubleTypeInContext(context)}, {"f128", LLVMFP128TypeInContext(context)},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        buffer_printf(&text, "%s%s = dense<%u> : vector<2xi64>", i ? ", " : "", types[i].name,
                      8 * LLVMABIAlignmentOfType(layout, types[i].type));
    if (job->side->kind != SIDE_HOST && job->side->device.vendor == OFFKIT_RUNTIME_HIP)
        buffer_puts(&text, ", \"dlti.alloca_memory_space\" = 5 : ui64");
    set_parsed(job->module, "dlti.dl_spec", "#dlti.dl_spec<%s>", buffer_string(&text));
}

void describe_module(struct job *job, const char *triple)
{
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(job->session.machine);
    set_string(job->module, "llvm.target_triple", triple);
    set_string(job->module, "llvm.data_layout", LLVMCopyStringRepOfTargetData(layout));
    set_mlir_layout(job, layout);
}

/* The value of a field in the printed form of #omp.flags<...>. */
static unsigned long flag_value(const char *flags, const char *name, unsigned long otherwise)
{
    const char *field = flags ? strstr(flags, name) : NULL;
    const char *value = field ? field + strlen(name) + strlen(" = ") : NULL;
    return !value ? otherwise : starts_with(value, "true") ? 1 : strtoul(value, NULL, 10);
}

/* The link could replace the constants by itself, but the translation also acts on them: where
 * oversubscription is assumed, it leaves out the loop. */
static void set_flags(struct job *job)
{
    enum { OPENMP_VERSION = 50 };
    CLEANUP(buffer_free) struct buffer text = {0};
    const offkit_rtl_flags *overrides = &job->program->options->link->rtl_flags;
    MlirAttribute stated = attribute(job->module, "omp.flags");
    const char *flags = attribute_text(
        job->arena, EXISTS(stated) ? stated : attribute(job->program->host.module, "omp.flags"));
    for (offkit_rtl_flag flag = 0; flag < OFFKIT_RTL_FLAG_COUNT; flag++) {
        const char *name = offkit_rtl_flag_name(flag);
        unsigned long value =
            overrides->is_set[flag] ? overrides->values[flag] : flag_value(flags, name, 0);
        if (flag == OFFKIT_RTL_DEBUG_KIND)
            buffer_printf(&text, "%s = %lu, ", name, value);
        else
            buffer_printf(&text, "%s = %s, ", name, value ? "true" : "false");
    }
    set_parsed(job->module, "omp.flags",
               "#omp.flags<%sno_gpu_lib = %s, openmp_device_version = %lu>", buffer_string(&text),
               flag_value(flags, "no_gpu_lib", 0) ? "true" : "false",
               flag_value(flags, "openmp_device_version", OPENMP_VERSION));
    if (!EXISTS(attribute(job->module, "omp.version")))
        set_parsed(job->module, "omp.version", "#omp.version<version = %d>", OPENMP_VERSION);
}

static void set_requirements(struct job *job)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    for (uint32_t bit = OFFKIT_REQUIRES_REVERSE_OFFLOAD; bit <= LAST_REQUIREMENT; bit *= 2)
        if (job->program->outline.requirements & bit)
            buffer_printf(&text, "%s%s", text.size ? "|" : "", offkit_requires_name(bit));
    set_parsed(job->module, "omp.requires", "#omp<clause_requires %s>",
               text.size ? buffer_string(&text) : "none");
}

void describe_openmp(struct job *job)
{
    bool is_device = job->side->kind == SIDE_OPENMP;
    set_parsed(job->module, "omp.is_target_device", "%s", is_device ? "true" : "false");
    set_parsed(job->module, "omp.is_gpu", "%s", job->side->device.arch ? "true" : "false");
    set_requirements(job);
    /* A device needs nothing of the host's IR but the names, which apply_names() gives it. */
    remove_attribute(job->module, "omp.host_ir_filepath");
    if (is_device) {
        set_flags(job);
        remove_attribute(job->module, "omp.target_triples");
    } else {
        /* To the host it matters only that there is some target. */
        MlirAttribute triple = attribute(job->module, "llvm.target_triple");
        set_attribute(job->module, "omp.target_triples",
                      mlirArrayAttrGet(job->program->context, 1, &triple));
        remove_attribute(job->module, "omp.flags");
    }
}
