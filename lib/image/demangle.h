/* Parts of a demangled kernel's name, such as "void ns::f<int>(int*)". */
#pragma once

/* Removes "(int*)", in place. */
char *cut_parameters(char *demangled);
/* Skips the "void " that a template's name has. */
const char *without_result(const char *demangled);
