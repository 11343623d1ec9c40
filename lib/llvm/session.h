/* What the module's tasks share. A session lasts as long as its child process. */
#pragma once

#include "base/map.h"
#include "module/llvm.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

struct session {
    struct arena arena;
    LLVMContextRef context;
    LLVMTargetMachineRef machine;
    offkit_error first_error; /* LLVM reports some, and then returns success */
};

typedef VEC(LLVMValueRef) value_list;

child_task list_symbols, host_data, link_job;

void session_start(struct session *session);
/* Fails if LLVM has reported an error. */
offkit_status session_check(const struct session *session, offkit_error *err);
/* With `lazily`, the bodies of functions are left unread. */
offkit_status session_read(struct session *session, span bitcode, bool lazily,
                           LLVMModuleRef *module, offkit_error *err);
offkit_status session_target(struct session *session, const char *triple, const char *cpu,
                             const char *features, char optimization, offkit_error *err);
offkit_status session_run(struct session *session, LLVMModuleRef module, const char *passes,
                          offkit_error *err);
/* Appends an object, or for NVPTX assembly. */
offkit_status session_emit(struct session *session, LLVMModuleRef module, struct buffer *out,
                           offkit_error *err);
void append_memory(struct buffer *out, LLVMMemoryBufferRef memory);

/* The functions, variables and aliases, without those that LLVM names for its own ends. */
offkit_status list_globals(struct arena *arena, LLVMModuleRef module, value_list *globals,
                           offkit_error *err);
/* Adds the names of the module's kernels. */
offkit_status find_kernels(struct arena *arena, LLVMModuleRef module, struct map *kernels,
                           offkit_error *err);
/* The nodes of the module's metadata of that name. */
offkit_status list_metadata(struct arena *arena, LLVMModuleRef module, const char *name,
                            value_list *nodes, offkit_error *err);
/* The key of a node {anything, "key", anything}, and its first operand; else empty. */
span key_of(LLVMValueRef node, LLVMValueRef *first);
/* Adds a copy; false when memory runs out. */
bool add_name(struct arena *arena, struct map *names, span name);
span name_of(LLVMValueRef value);
bool is_defined(LLVMValueRef global);
bool is_local(LLVMValueRef global);
void make_local(LLVMValueRef global);
