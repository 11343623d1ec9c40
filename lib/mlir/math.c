/* A GPU has no libm, and LLVM generates no code there for most of the intrinsics that stand for
 * it. So a region's calls of either go to the vendor's library, which the link then finds. */
#include "mlir/program.h"

static const char *const functions[] = {
    "acos",  "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt",  "cos",    "cosh",
    "erf",   "erfc",  "exp",  "exp10", "exp2", "expm1", "fmod",  "hypot", "lgamma", "log",
    "log10", "log1p", "log2", "pow",   "sin",  "sinh",  "tan",   "tanh",  "tgamma",
};

struct precision {
    const char *in_c, *in_llvm;
};

/* If the module only declares `name`, its calls go to the vendor's `function`. */
static void redirect(struct job *job, const char *name, const char *function,
                     struct precision precision)
{
    const char *vendors =
        job->side->device.vendor == OFFKIT_RUNTIME_HIP
            ? arena_printf(job->arena, "__ocml_%s_%s", function, precision.in_llvm)
            : arena_printf(job->arena, "__nv_%s%s", function, precision.in_c);
    MUST(name && vendors);
    LLVMValueRef old = LLVMGetNamedFunction(job->ir, name);
    if (!old || !LLVMIsDeclaration(old))
        return;
    LLVMValueRef replacement = LLVMGetNamedFunction(job->ir, vendors);
    if (!replacement)
        replacement = LLVMAddFunction(job->ir, vendors, LLVMGlobalGetValueType(old));
    LLVMReplaceAllUsesWith(old, replacement);
    LLVMDeleteFunction(old);
}

static void redirect_all(struct job *job, struct precision precision)
{
    struct arena *arena = job->arena;
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        const char *name = functions[i];
        redirect(job, arena_printf(arena, "%s%s", name, precision.in_c), name, precision);
        redirect(job, arena_printf(arena, "llvm.%s.%s", name, precision.in_llvm), name, precision);
    }
    redirect(job, arena_printf(arena, "llvm.powi.%s.i32", precision.in_llvm),
             job->side->device.vendor == OFFKIT_RUNTIME_HIP ? "pown" : "powi", precision);
}

void use_vendor_math(struct job *job)
{
    redirect_all(job, (struct precision){"f", "f32"});
    redirect_all(job, (struct precision){"", "f64"});
}
