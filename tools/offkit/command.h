/* What a subcommand is, and what they all share. */
#pragma once

#include "support/buffer.h"

#include <offkit/file.h>
#include <offkit/pack.h>

enum exit_status { EXIT_YES, EXIT_NO, EXIT_ERROR };

/* An option. `apply` gets its value, or NULL if it has none, and ends the process if it is bad. */
struct flag {
    const char *name;
    char letter;
    const char *value; /* its name in the help; NULL for a switch; in brackets if optional */
    const char *help;
    void (*apply)(const struct flag *flag, const char *value);
    void *target;
};

/* For `apply`. `target` is a bool, a const char *, an unsigned, or a struct words. */
void set_switch(const struct flag *flag, const char *value);
void set_text(const struct flag *flag, const char *value);
void set_number(const struct flag *flag, const char *value);
void add_word(const struct flag *flag, const char *value);
/* `target` is an offkit_compression. */
void set_compression(const struct flag *flag, const char *value);

struct words {
    const char **items;
    size_t count;
};

enum { MOST_FLAG_GROUPS = 6 };

struct command {
    const char *name, *summary;
    const char *usage;   /* a line for each form, without "offkit NAME" */
    const char *example; /* whole command lines */
    /* Each group ends with an all-zero flag. */
    const struct flag *flags[MOST_FLAG_GROUPS];
    enum exit_status (*run)(struct words operands);
};

/* The values of the shared flags. */
struct settings {
    const char *output;
    bool json;
    unsigned jobs;
    offkit_selector selector;
    struct words operands;
};
extern struct settings settings;

extern const struct flag output_flags[], json_flags[], selector_flags[], image_flags[];

/* Whether any of the selector flags is given. */
bool has_selector(void);

/* Parses the words, of which the first is the command's name, and runs it. */
enum exit_status run_command(const struct command *command, struct words words);
/* Replaces each @FILE by the words in that file. */
struct words expand_response_files(struct words words);
void words_push(struct words *words, const char *word);
/* Adds the items of a list that is separated by commas. */
void push_list(struct words *words, const char *list);
/* A copy of `size` characters, until the process ends. */
const char *keep_text(const char *text, size_t size);
/* A file's text, likewise, without a byte order mark. `what` is the noun for an error. */
char *read_text(const char *path, const char *what);

/* Messages go to standard error as one line of printable text. */
void report(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void die(const char *format, ...) PRINTF_LIKE(1);
/* Like die(), with a pointer to the command's help. */
_Noreturn void die_of_usage(const char *format, ...) PRINTF_LIKE(1);
/* Ends the process unless `status` is OFFKIT_OK, with EXIT_NO for OFFKIT_NO_MATCH. */
void check(offkit_status status, const offkit_error *err);
/* The process ends when memory runs out; otherwise this is realloc() of an array. */
void *resize(void *items, size_t count, size_t size);
/* Writes the buffer to standard output and empties it. */
void flush(struct buffer *out);

/* "-" is none, whatever the working folder holds. */
bool is_folder(const char *operand);
/* Opens a file until the process ends. */
offkit_file *open_file(const char *path, offkit_open_options options);
/* Reports what could not be listed. EXIT_ERROR if that is damage. */
enum exit_status report_problems(const offkit_file *file);
/* The images that pass the selector flags, until the process ends. */
offkit_images select_images(offkit_images images);
/* The images that IMAGE operands and --image flags stand for, in the order given. */
offkit_images open_images(struct words operands);
/* Ends the process if writing `output` would destroy one of `inputs`. */
void refuse_overwriting(const char *output, struct words inputs);
/* The path given with -o. It must not be one of `inputs`. */
const char *required_output(struct words inputs);
/* Releases `object` when the process ends, so that leak checkers can vouch for the library. */
void at_end(void (*release)(const void *), const void *object);
