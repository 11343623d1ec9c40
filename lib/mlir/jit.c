/* Linking a host object into this process, with ORC. The object is our own compiler's, so this is
 * the one part of the module that needs no child. */
#include "mlir/program.h"

#include <llvm-c/LLJIT.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct jit {
    LLVMOrcLLJITRef orc;
    LLVMOrcJITDylibRef library;
    bool sees_process;
    offkit_error cause; /* the first thing to go wrong in a lookup */
    void *found;
};

static offkit_status check(LLVMErrorRef error, offkit_error *err)
{
    if (!error)
        return OFFKIT_OK;
    char *message = LLVMGetErrorMessage(error);
    error_set(err, OFFKIT_INVALID, "%.*s", (int)strcspn(message, "\n"), message);
    LLVMDisposeErrorMessage(message);
    return OFFKIT_INVALID;
}

static void note_cause(void *context, LLVMErrorRef error)
{
    struct jit *jit = context;
    (void)check(error, jit->cause.status ? NULL : &jit->cause);
}

/* The C library has these only in its static part. */
static offkit_status define_exit_functions(struct jit *jit, offkit_error *err)
{
    TRY(jit_define(jit, "atexit", (void *)(uintptr_t)atexit, err));
    return jit_define(jit, "at_quick_exit", (void *)(uintptr_t)at_quick_exit, err);
}

offkit_status jit_open(span object, struct jit **result, offkit_error *err)
{
    struct jit *jit = *result = calloc(1, sizeof *jit);
    NEED(jit);
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    TRY(check(LLVMOrcCreateLLJIT(&jit->orc, NULL), err));
    /* The main library has an atexit() of its own, whose handlers the C API cannot run. */
    LLVMOrcExecutionSessionRef session = LLVMOrcLLJITGetExecutionSession(jit->orc);
    jit->library = LLVMOrcExecutionSessionCreateBareJITDylib(session, "program");
    LLVMOrcExecutionSessionSetErrorReporter(session, note_cause, jit);
    LLVMMemoryBufferRef memory =
        LLVMCreateMemoryBufferWithMemoryRangeCopy((const char *)object.data, object.size, "host");
    TRY(check(LLVMOrcLLJITAddObjectFile(jit->orc, jit->library, memory), err));
    return define_exit_functions(jit, err);
}

offkit_status jit_add_archive(struct jit *jit, const char *path, offkit_error *err)
{
    LLVMOrcDefinitionGeneratorRef members;
    TRY(check(LLVMOrcCreateStaticLibrarySearchGeneratorForPath(
                  &members, LLVMOrcLLJITGetObjLinkingLayer(jit->orc), path),
              err));
    LLVMOrcJITDylibAddGenerator(jit->library, members);
    return OFFKIT_OK;
}

offkit_status jit_define(struct jit *jit, const char *name, void *address, offkit_error *err)
{
    LLVMOrcCSymbolMapPair symbol = {LLVMOrcLLJITMangleAndIntern(jit->orc, name),
                                    {(uintptr_t)address, {LLVMJITSymbolGenericFlagsExported, 0}}};
    return check(LLVMOrcJITDylibDefine(jit->library, LLVMOrcAbsoluteSymbols(&symbol, 1)), err);
}

static void take_answer(LLVMErrorRef error, LLVMOrcCSymbolMapPairs symbols, size_t count,
                        void *context)
{
    struct jit *jit = context;
    note_cause(jit, error);
    jit->found = count ? (void *)(uintptr_t)symbols[0].Sym.Address : NULL;
}

/* Takes a stretch of addresses where the kernel would put the next mapping of that size. */
static char *reserve(size_t size)
{
    char *start = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

/* ORC maps each archive member on its own, and they must end up within 2 GiB of each other. The
 * kernel would use the gaps beyond any huge mapping first, such as a sanitizer's heap. */
static void fill_distant_gaps(void)
{
    const size_t reach = 1024 * MIB;
    char *room = reserve(reach), *gap;
    if (!room)
        return;
    munmap(room, reach);
    for (size_t size = reach / 2; size >= (size_t)getpagesize(); size /= 2) {
        while ((gap = reserve(size)) && (uintptr_t)gap > (uintptr_t)room + 2 * reach) {
        }
        if (gap)
            munmap(gap, size);
    }
}

/* With no threads of its own, ORC answers before it returns. */
offkit_status jit_lookup(struct jit *jit, const char *name, void **address, offkit_error *err)
{
    if (!jit->sees_process) {
        LLVMOrcDefinitionGeneratorRef process;
        TRY(check(LLVMOrcCreateDynamicLibrarySearchGeneratorForProcess(&process, 0, NULL, NULL),
                  err));
        LLVMOrcJITDylibAddGenerator(jit->library, process);
        jit->sees_process = true;
        fill_distant_gaps();
    }
    LLVMOrcCJITDylibSearchOrderElement place = {jit->library,
                                                LLVMOrcJITDylibLookupFlagsMatchAllSymbols};
    LLVMOrcCLookupSetElement symbol = {LLVMOrcLLJITMangleAndIntern(jit->orc, name),
                                       LLVMOrcSymbolLookupFlagsRequiredSymbol};
    LLVMOrcExecutionSessionLookup(LLVMOrcLLJITGetExecutionSession(jit->orc),
                                  LLVMOrcLookupKindStatic, &place, 1, &symbol, 1, take_answer, jit);
    *address = jit->found;
    if (jit->cause.status && err)
        *err = jit->cause;
    return jit->cause.status;
}
