/* Link-time optimisation: merge the modules, hide what nothing outside can reach, optimise, and
 * generate code. */
#include "llvm/session.h"

#include "target/merge.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Support.h>
#include <stdlib.h>

enum { ADDRESS_SPACE_GLOBAL = 1, ADDRESS_SPACE_CONSTANT = 4 };

/* Whether every module that uses it has its own copy, and none can tell the copies apart. */
static bool is_omissible(LLVMValueRef global)
{
    LLVMUnnamedAddr address = LLVMGetUnnamedAddress(global);
    bool is_mutable = LLVMIsAGlobalVariable(global) && !LLVMIsGlobalConstant(global);
    return LLVMGetLinkage(global) == LLVMLinkOnceODRLinkage &&
           (address == LLVMGlobalUnnamedAddr || (address == LLVMLocalUnnamedAddr && !is_mutable));
}

/* LLVM's linker drops a `linkonce` definition that nothing has used yet, though a later module or
 * an object may. Visibility then carries what the linkage said. */
static offkit_status pin_definitions(struct session *session, LLVMModuleRef module,
                                     offkit_error *err)
{
    value_list globals = {0};
    struct map kernels = {0};
    TRY(list_globals(&session->arena, module, &globals, err));
    TRY(find_kernels(&session->arena, module, &kernels, err));
    FOR_EACH (global, globals) {
        if (is_omissible(*global) && map_get(&kernels, name_of(*global)) == MAP_MISSING)
            LLVMSetVisibility(*global, LLVMHiddenVisibility);
        if (LLVMGetLinkage(*global) == LLVMLinkOnceODRLinkage)
            LLVMSetLinkage(*global, LLVMWeakODRLinkage);
        if (LLVMGetLinkage(*global) == LLVMLinkOnceAnyLinkage)
            LLVMSetLinkage(*global, LLVMWeakAnyLinkage);
    }
    return OFFKIT_OK;
}

static void set_target(const struct session *session, const struct llvm_job *job,
                       LLVMModuleRef module)
{
    LLVMSetTarget(module, job->triple);
    LLVMSetModuleDataLayout(module, LLVMCreateTargetDataLayout(session->machine));
}

/* LLVM 19 gives AMD's OpenMP kernels NVIDIA's annotation too, which later readers take at its word.
 */
static void repair_amd_kernels(LLVMModuleRef module)
{
    for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f))
        if (LLVMGetFunctionCallConv(f) == LLVMPTXKernelCallConv)
            LLVMSetFunctionCallConv(f, LLVMAMDGPUKERNELCallConv);
}

/* Modules for thin and for full LTO disagree in flags that mean nothing once they are merged. */
static offkit_status relax_lto_flags(struct session *session, LLVMModuleRef module,
                                     offkit_error *err)
{
    enum { TAKE_LARGEST = 7 };
    LLVMValueRef rule = LLVMConstInt(LLVMInt32TypeInContext(session->context), TAKE_LARGEST, false),
                 old;
    value_list flags;
    TRY(list_metadata(&session->arena, module, "llvm.module.flags", &flags, err));
    FOR_EACH (flag, flags) {
        span key = key_of(*flag, &old);
        if (span_find(key, SPAN_LITERAL("LTO")) < key.size)
            LLVMReplaceMDNodeOperandWith(*flag, 0, LLVMValueAsMetadata(rule));
    }
    return OFFKIT_OK;
}

static offkit_status merge(struct session *session, const struct llvm_job *job, span bitcode,
                           LLVMModuleRef whole, offkit_error *err)
{
    LLVMModuleRef module;
    TRY(session_read(session, bitcode, false, &module, err));
    set_target(session, job, module);
    if (device_of(job->triple) == DEVICE_AMDGPU)
        repair_amd_kernels(module);
    TRY(relax_lto_flags(session, module, err));
    TRY(pin_definitions(session, module, err));
    if (LLVMLinkModules2(whole, module))
        return invalid(err, "%s", session->first_error.message);
    return OFFKIT_OK;
}

static LLVMValueRef define_constant(LLVMModuleRef module, const char *name, uint32_t value,
                                    unsigned space)
{
    LLVMTypeRef type = LLVMInt32TypeInContext(LLVMGetModuleContext(module));
    LLVMValueRef old = LLVMGetNamedGlobal(module, name);
    LLVMValueRef constant = LLVMAddGlobalInAddressSpace(module, type, "", space);
    if (old) {
        LLVMReplaceAllUsesWith(old, LLVMConstPointerCast(constant, LLVMTypeOf(old)));
        LLVMDeleteGlobal(old);
    }
    LLVMSetValueName2(constant, name, strlen(name));
    LLVMSetInitializer(constant, LLVMConstInt(type, value, false));
    LLVMSetGlobalConstant(constant, true);
    LLVMSetVisibility(constant, LLVMProtectedVisibility);
    return constant;
}

/* ROCm's libraries ask which code object version is being built, which only the module knows. */
static void define_abi_version(LLVMModuleRef module)
{
    static const char name[] = "__oclc_ABI_version", key[] = "amdhsa_code_object_version";
    LLVMValueRef wanted = LLVMGetNamedGlobal(module, name), value = NULL;
    if (!wanted || is_defined(wanted))
        return;
    LLVMMetadataRef flag = LLVMGetModuleFlag(module, key, strlen(key));
    if (flag)
        LLVMGetMDNodeOperands(LLVMMetadataAsValue(LLVMGetModuleContext(module), flag), &value);
    uint32_t version = value                      ? (uint32_t)LLVMConstIntGetZExtValue(value)
                       : LLVM_VERSION_MAJOR >= 20 ? 600
                                                  : 500;
    make_local(define_constant(module, name, version, ADDRESS_SPACE_CONSTANT));
}

/* A runtime looks up kernels and visible variables. Only on a CPU can it call other functions. */
static offkit_status internalize(struct session *session, const struct llvm_job *job,
                                 LLVMModuleRef module, offkit_error *err)
{
    value_list globals = {0};
    struct map kept = {0};
    TRY(list_globals(&session->arena, module, &globals, err));
    TRY(find_kernels(&session->arena, module, &kept, err));
    FOR_EACH (name, job->native_names)
        NEED(add_name(&session->arena, &kept, *name));
    FOR_EACH (global, globals) {
        span name = name_of(*global);
        bool is_hidden = LLVMGetVisibility(*global) == LLVMHiddenVisibility ||
                         (job->is_gpu && LLVMIsAFunction(*global)) ||
                         span_equal(name, SPAN_LITERAL(FORTRAN_MAIN));
        if (is_hidden && is_defined(*global) && !is_local(*global) &&
            map_get(&kept, name) == MAP_MISSING)
            make_local(*global);
    }
    return OFFKIT_OK;
}

/* The newest PTX version that any function was compiled for; the back end asks only once. */
static unsigned ptx_version(LLVMModuleRef module)
{
    static const char key[] = "target-features";
    unsigned newest = 0, size;
    for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f)) {
        LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(
            f, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, key, sizeof key - 1);
        const char *features = attribute ? LLVMGetStringAttributeValue(attribute, &size) : NULL;
        const char *ptx = features && size ? strstr(features, "+ptx") : NULL;
        unsigned version = ptx ? (unsigned)strtoul(ptx + strlen("+ptx"), NULL, 10) : 0;
        newest = MAX_OF(newest, version);
    }
    return newest;
}

static offkit_status optimize(struct session *session, const struct llvm_job *job,
                              LLVMModuleRef module, offkit_error *err)
{
    unsigned ptx = ptx_version(module);
    const char *features = ptx ? arena_printf(&session->arena, "+ptx%u", ptx) : job->features;
    /* Nothing is dropped beforehand, as the OpenMP pass adds calls into its runtime. */
    const char *passes =
        job->passes ? arena_printf(&session->arena, "%s,globaldce", job->passes)
                    : arena_printf(&session->arena, "lto<O%c>,globaldce", job->optimization);
    NEED(features && passes);
    TRY(session_target(session, job->triple, job->cpu, features, job->optimization, err));
    define_abi_version(module);
    TRY(internalize(session, job, module, err));
    /* Only LLVM's own handler can tell which remarks were asked for. It exits on an error. */
    for (size_t i = 0; i < job->argument_count; i++)
        if (strstr(job->arguments[i], "-pass-remarks"))
            LLVMContextSetDiagnosticHandler(session->context, NULL, NULL);
    return session_run(session, module, passes, err);
}

offkit_status link_job(const void *context, struct buffer *result, offkit_error *err)
{
    const struct llvm_job *job = context;
    struct session session;
    if (job->argument_count > 1)
        LLVMParseCommandLineOptions((int)job->argument_count, job->arguments, NULL);
    session_start(&session);
    TRY(session_target(&session, job->triple, job->cpu, job->features, job->optimization, err));
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("offkit", session.context);
    set_target(&session, job, module);
    FOR_EACH (input, job->inputs)
        TRY_AT(merge(&session, job, input->bytes, module, err), "%s", input->name);
    FOR_EACH (constant, job->constants)
        define_constant(module, constant->name, constant->value,
                        job->is_gpu ? ADDRESS_SPACE_GLOBAL : 0);
    if (job->product != LLVM_LIBRARY)
        TRY(optimize(&session, job, module, err));
    if (job->product == LLVM_CODE)
        return session_emit(&session, module, result, err);
    append_memory(result, LLVMWriteBitcodeToMemoryBuffer(module));
    return OFFKIT_OK;
}
