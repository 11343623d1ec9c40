/* In host bitcode, containers and entries are variables that name their sections. Compiling those
 * alone gives a small object, which the library then reads like any other. */
#include "llvm/session.h"

#include "container/bundle.h"
#include "container/fatbin.h"
#include "container/offload.h"
#include "support/text.h"

#include <llvm-c/DebugInfo.h>

static bool is_wanted(LLVMValueRef global)
{
    const char *section = LLVMIsAGlobalVariable(global) ? LLVMGetSection(global) : NULL;
    return section &&
           (starts_with(section, OFFLOAD_SECTION) || same_text(section, FATBIN_SECTION) ||
            same_text(section, FATBIN_RELOCATABLE_SECTION) || same_text(section, BUNDLE_SECTION) ||
            strstr(section, "offload_entries") || strstr(section, "offloading_entries"));
}

/* Leaves the wanted variables as the only things that anything else could refer to. */
static void choose_roots(LLVMModuleRef module)
{
    for (LLVMValueRef next, variable = LLVMGetFirstGlobal(module); variable; variable = next) {
        next = LLVMGetNextGlobal(variable);
        if (LLVMGetLinkage(variable) == LLVMAppendingLinkage) {
            LLVMDeleteGlobal(variable);
        } else if (is_defined(variable) && is_wanted(variable)) {
            LLVMSetLinkage(variable, LLVMExternalLinkage);
            LLVMSetValueName2(variable, "root", strlen("root"));
        }
    }
}

offkit_status host_data(const void *context, struct buffer *result, offkit_error *err)
{
    struct session session;
    LLVMModuleRef module;
    value_list globals = {0};
    session_start(&session);
    TRY(session_read(&session, *(const span *)context, false, &module, err));
    TRY(session_target(&session, LLVMGetTarget(module), "", "", '0', err));
    TRY(list_globals(&session.arena, module, &globals, err));
    FOR_EACH (global, globals) {
        if (is_defined(*global) && !is_local(*global))
            make_local(*global);
    }
    choose_roots(module);
    LLVMStripModuleDebugInfo(module);
    LLVMSetModuleInlineAsm2(module, "", 0);
    TRY(session_run(&session, module, "globaldce", err));
    return session_emit(&session, module, result, err);
}
