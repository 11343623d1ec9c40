/* What `offkit link` and the stand-in for clang-linker-wrapper share. */
#pragma once

#include "command.h"

#include <offkit/link.h>

#define WRAPPER_NAME "clang-linker-wrapper"

/* The link that the command line asks for. */
struct request {
    offkit_link_options options;
    offkit_link_input mode; /* what the flags so far say of the next input */
    offkit_link_input *inputs;
    size_t input_count;
    offkit_link_argument *arguments;
    struct words library_paths, undefined, targets, extra_archs, program_paths;
};
extern struct request request;

void request_input(offkit_link_input input);
/* An operand of the host's linker; with `search`, what follows -l. */
void request_host_input(const char *name, bool search);
void request_argument(offkit_link_tool tool, const char *triple, const char *text);
/* Completes `request.options`, and gives the inputs. */
offkit_link_inputs finish_request(void);

/* The two texts together, until the process ends. */
const char *join(const char *first, const char *second);
/* What follows `prefix`, or NULL if the word does not begin so. */
const char *after(const char *word, const char *prefix);
/* Whether `word` is one of the names, which are separated by blanks. */
bool is_among(const char *word, const char *names);
/* Takes "TRIPLE=" off the front of a value, and returns the triple or NULL. */
const char *take_triple(const char **value);

/* What a driver's command line says, besides the request. */
struct wrapping {
    struct words host_words; /* for the host's linker */
    size_t object_position;  /* where among them the wrapped images go */
    const char *linker, *output;
    bool fatbin_only;
};

void read_wrapper_words(struct words words, struct wrapping *wrapping);
/* Learns what it can from the host linker's next option or operand, and says how many words that
 * is. */
size_t read_linker_words(struct words words, struct wrapping *wrapping);
int run_wrapper(struct words words);
void append_wrapper_folder(struct buffer *out);
