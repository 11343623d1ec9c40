#include "llvm/session.h"

#include "image/reader.h"
#include "module/budget.h"
#include "support/text.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Comdat.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <stdlib.h>

static void note_diagnostic(LLVMDiagnosticInfoRef info, void *context)
{
    struct session *session = context;
    LLVMDiagnosticSeverity severity = LLVMGetDiagInfoSeverity(info);
    if (severity != LLVMDSError && severity != LLVMDSWarning)
        return;
    const char *text = LLVMGetDiagInfoDescription(info);
    if (severity == LLVMDSError && !session->first_error.status)
        error_set(&session->first_error, OFFKIT_INVALID, "%.*s", (int)strcspn(text, "\n"), text);
    if (severity == LLVMDSWarning)
        fprintf(stderr, "warning: %s\n", text);
}

void session_start(struct session *session)
{
    *session = (struct session){.context = LLVMContextCreate()};
    LLVMContextSetDiagnosticHandler(session->context, note_diagnostic, session);
}

offkit_status session_check(const struct session *session, offkit_error *err)
{
    if (session->first_error.status)
        *err = session->first_error;
    return session->first_error.status;
}

offkit_status session_read(struct session *session, span bitcode, bool lazily,
                           LLVMModuleRef *module, offkit_error *err)
{
    struct budget budget = budget_start(bitcode.size);
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRangeCopy((const char *)bitcode.data, bitcode.size, "");
    bool failed = lazily ? LLVMGetBitcodeModuleInContext2(session->context, buffer, module)
                         : LLVMParseBitcodeInContext2(session->context, buffer, module);
    budget_end(&budget);
    if (failed)
        return malformed(err, "LLVM %d cannot read the bitcode: %s", LLVM_VERSION_MAJOR,
                         session->first_error.message);
    if (!lazily)
        LLVMDisposeMemoryBuffer(buffer);
    return OFFKIT_OK;
}

offkit_status session_target(struct session *session, const char *triple, const char *cpu,
                             const char *features, char optimization, offkit_error *err)
{
    LLVMTargetRef target;
    char *problem;
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMInitializeAllAsmPrinters();
    LLVMInitializeAllAsmParsers();
    if (LLVMGetTargetFromTriple(triple, &target, &problem))
        return failure(err, OFFKIT_UNSUPPORTED, "LLVM %d cannot generate code for '%s'",
                       LLVM_VERSION_MAJOR, triple);
    LLVMCodeGenOptLevel level = optimization >= '0' && optimization <= '3'
                                    ? (LLVMCodeGenOptLevel)(optimization - '0')
                                    : LLVMCodeGenLevelDefault;
    /* Linux's baseline, without which the object would be for another calling convention. */
    if (!*features && starts_with(triple, "riscv64"))
        features = "+m,+a,+f,+d,+c";
    session->machine = LLVMCreateTargetMachine(target, triple, cpu, features, level, LLVMRelocPIC,
                                               LLVMCodeModelDefault);
    return OFFKIT_OK;
}

offkit_status session_run(struct session *session, LLVMModuleRef module, const char *passes,
                          offkit_error *err)
{
    char *problem;
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &problem))
        return malformed(err, "the bitcode is not valid: %.*s", (int)strcspn(problem, "\n"),
                         problem);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetSLPVectorization(options, true);
    LLVMErrorRef error = LLVMRunPasses(module, passes, session->machine, options);
    return error ? invalid(err, "%s", LLVMGetErrorMessage(error)) : session_check(session, err);
}

void append_memory(struct buffer *out, LLVMMemoryBufferRef memory)
{
    buffer_append(out, LLVMGetBufferStart(memory), LLVMGetBufferSize(memory));
}

offkit_status session_emit(struct session *session, LLVMModuleRef module, struct buffer *out,
                           offkit_error *err)
{
    LLVMCodeGenFileType type =
        starts_with(LLVMGetTarget(module), "nvptx") ? LLVMAssemblyFile : LLVMObjectFile;
    LLVMMemoryBufferRef code;
    char *problem;
    if (LLVMTargetMachineEmitToMemoryBuffer(session->machine, module, type, &problem, &code))
        return invalid(err, "%s", problem);
    append_memory(out, code);
    /* The back ends report some of what they cannot compile, and die of the rest. */
    return session->first_error.status ? malformed(err, "%s", session->first_error.message)
                                       : OFFKIT_OK;
}

span name_of(LLVMValueRef value)
{
    size_t size;
    const char *name = LLVMGetValueName2(value, &size);
    return span_of(name, size);
}

offkit_status list_globals(struct arena *arena, LLVMModuleRef module, value_list *globals,
                           offkit_error *err)
{
    const struct {
        LLVMValueRef first, (*next)(LLVMValueRef);
    } chains[] = {{LLVMGetFirstFunction(module), LLVMGetNextFunction},
                  {LLVMGetFirstGlobal(module), LLVMGetNextGlobal},
                  {LLVMGetFirstGlobalAlias(module), LLVMGetNextGlobalAlias}};
    for (size_t i = 0; i < COUNT_OF(chains); i++)
        for (LLVMValueRef global = chains[i].first; global; global = chains[i].next(global))
            NEED(span_starts_with(name_of(global), SPAN_LITERAL("llvm.")) ||
                 PUSH(arena, globals, global));
    return OFFKIT_OK;
}

bool add_name(struct arena *arena, struct map *names, span name)
{
    const char *copy = arena_string(arena, name);
    size_t *slot = copy ? map_at(arena, names, span_of(copy, name.size)) : NULL;
    if (slot)
        *slot = 0;
    return slot != NULL;
}

offkit_status list_metadata(struct arena *arena, LLVMModuleRef module, const char *name,
                            value_list *nodes, offkit_error *err)
{
    nodes->count = LLVMGetNamedMetadataNumOperands(module, name);
    NEED(nodes->items = NEW(arena, LLVMValueRef, nodes->count + 1));
    LLVMGetNamedMetadataOperands(module, name, nodes->items);
    return OFFKIT_OK;
}

span key_of(LLVMValueRef node, LLVMValueRef *first)
{
    LLVMValueRef operands[3] = {0};
    unsigned size = 0;
    if (LLVMGetMDNodeNumOperands(node) == COUNT_OF(operands))
        LLVMGetMDNodeOperands(node, operands);
    const char *key = operands[1] ? LLVMGetMDString(operands[1], &size) : NULL;
    *first = operands[0];
    return span_of(key, size);
}

offkit_status find_kernels(struct arena *arena, LLVMModuleRef module, struct map *kernels,
                           offkit_error *err)
{
    for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f)) {
        unsigned convention = LLVMGetFunctionCallConv(f);
        if (convention == LLVMAMDGPUKERNELCallConv || convention == LLVMPTXKernelCallConv ||
            convention == LLVMSPIRKERNELCallConv ||
            (!is_local(f) && span_starts_with(name_of(f), SPAN_LITERAL(REGION_PREFIX))))
            NEED(add_name(arena, kernels, name_of(f)));
    }
    /* Up to LLVM 19, an NVPTX kernel is marked by a node {function, "kernel", 1}. */
    value_list nodes;
    TRY(list_metadata(arena, module, "nvvm.annotations", &nodes, err));
    FOR_EACH (node, nodes) {
        LLVMValueRef kernel;
        if (span_equal(key_of(*node, &kernel), SPAN_LITERAL("kernel")) && kernel)
            NEED(add_name(arena, kernels, name_of(kernel)));
    }
    return OFFKIT_OK;
}

bool is_defined(LLVMValueRef global)
{
    return !LLVMIsDeclaration(global) && LLVMGetLinkage(global) != LLVMAvailableExternallyLinkage;
}

bool is_local(LLVMValueRef global)
{
    LLVMLinkage linkage = LLVMGetLinkage(global);
    return linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage;
}

void make_local(LLVMValueRef global)
{
    LLVMSetLinkage(global, LLVMInternalLinkage);
    if (!LLVMIsAGlobalAlias(global))
        LLVMSetComdat(global, NULL);
}
