/* LLVM's and MLIR's readers believe the sizes that their input declares. So while a child reads, it
 * gets time and memory in proportion to the input, and dies if it wants more. */
#pragma once

#include <stddef.h>
#include <sys/resource.h>

/* The limits to go back to. */
struct budget {
    struct rlimit time, memory;
};

struct budget budget_start(size_t input_size);
void budget_end(const struct budget *budget);
