#include "module/module.h"

#include "llvm/session.h"

MODULE_EXPORT extern const struct llvm_module offkit_llvm_module;
const struct llvm_module offkit_llvm_module = {OFFKIT_VERSION, LLVM_VERSION_MAJOR, list_symbols,
                                               host_data, link_job};
