/* What diff.cu and diff.c are built with, unless a test changes it. */
#ifndef INITIAL
#define INITIAL 3
#endif
#ifndef IN_CODE
#define IN_CODE 3.5f
#endif
#ifndef IN_HELPER
#define IN_HELPER 7.5f
#endif
#ifndef IN_HIDDEN
#define IN_HIDDEN 11
#endif
#ifndef IN_LOOP
#define IN_LOOP 2.718281828
#endif
#ifndef IN_TABLE
#define IN_TABLE 5
#endif
#ifdef LONG_TABLE
#define MORE_TABLE 2, 3, 8, 4, 6, 2, 6, 4, 3, 3, 8, 3, 2, 7, 9, 5, 0, 2, 8, 8, 4, 1, 9, 7
#else
#define MORE_TABLE 2
#endif
#ifndef ROUNDS
#define ROUNDS 1
#endif
#ifndef WIDE
#define WIDE 1.23456789
#endif
