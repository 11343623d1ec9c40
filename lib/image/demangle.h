/* Demangling that cannot run out of memory, and the parts of a demangled kernel's name, such as
 * "void ns::f<int>(int*)". */
#pragma once

struct demangled {
    char text[64 * 1024 + 1];
};

/* Like offkit_demangle(), but the result lies in `room`. */
char *demangle(const char *name, struct demangled *room);
/* Removes "(int*)", in place. */
char *cut_parameters(char *demangled);
/* Skips the "void " that a template's name has. */
const char *without_result(const char *demangled);
