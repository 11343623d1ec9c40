#include "link.h"

#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct request request = {.options.size = sizeof request.options};

void request_input(offkit_link_input input)
{
    if (!(request.input_count & (request.input_count - 1)))
        request.inputs = resize(request.inputs, 2 * request.input_count, sizeof input);
    request.inputs[request.input_count++] = input;
}

void request_host_input(const char *name, bool search)
{
    offkit_link_input input = request.mode;
    input.name = name;
    input.search = search;
    request_input(input);
}

void request_argument(offkit_link_tool tool, const char *triple, const char *text)
{
    size_t count = request.options.argument_count++;
    request.arguments = resize(request.arguments, count + 1, sizeof *request.arguments);
    request.arguments[count] = (offkit_link_argument){tool, triple, text};
}

static void print_line(void *context, const char *line)
{
    (void)context;
    fprintf(stderr, "%s\n", line);
}

static offkit_strings strings_of(struct words words)
{
    return (offkit_strings){words.items, words.count};
}

offkit_link_inputs finish_request(void)
{
    offkit_link_options *options = &request.options;
    options->library_paths = strings_of(request.library_paths);
    options->undefined = strings_of(request.undefined);
    options->targets = strings_of(request.targets);
    options->extra_archs = strings_of(request.extra_archs);
    options->program_paths = strings_of(request.program_paths);
    options->arguments = request.arguments;
    options->log = print_line;
    return (offkit_link_inputs){request.inputs, request.input_count};
}

const char *join(const char *first, const char *second)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    buffer_printf(&text, "%s%s", first, second);
    return keep_text(buffer_string(&text), text.size);
}

const char *after(const char *word, const char *prefix)
{
    return starts_with(word, prefix) ? word + strlen(prefix) : NULL;
}

bool is_among(const char *word, const char *names)
{
    for (size_t size; *names; names += size + (names[size] != 0))
        if ((size = strcspn(names, " ")) == strlen(word) && strncmp(names, word, size) == 0)
            return true;
    return false;
}

/* An option's name begins with a dash, and a triple only has them inside. */
const char *take_triple(const char **value)
{
    size_t size = strspn(*value, "abcdefghijklmnopqrstuvwxyz0123456789_.-");
    if ((*value)[size] != '=' || **value == '-')
        return NULL;
    const char *triple = keep_text(*value, size);
    bool is_triple = strchr(triple, '-') != strrchr(triple, '-') ||
                     is_among(triple, "amdgcn nvptx64 x86_64 aarch64") ||
                     (starts_with(triple, "amdgpu") && !strchr(triple, '-'));
    *value += is_triple ? size + 1 : 0;
    return is_triple ? triple : NULL;
}
