/* Lists of words, and the text files that hold them. */
#include "command.h"

#include "support/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST_RESPONSE_FILE = 16, MOST_RESPONSE_FILES = 2000 };
#define LARGEST_TEXT (256 * MIB)

void words_push(struct words *words, const char *word)
{
    bool is_full = (words->count & (words->count - 1)) == 0;
    if (is_full)
        words->items = (const char **)resize((void *)words->items, MAX_OF(2 * words->count, 1),
                                             sizeof(const char *));
    words->items[words->count++] = word;
}

const char *keep_text(const char *text, size_t size)
{
    char *copy = strndup(text, size);
    if (!copy)
        die("out of memory");
    at_end(offkit_free, copy);
    return copy;
}

void push_list(struct words *words, const char *list)
{
    for (size_t size; *list; list += size + (list[size] != 0)) {
        size = strcspn(list, ",");
        words_push(words, keep_text(list, size));
    }
}

char *read_text(const char *path, const char *what)
{
    FILE *file = fopen(path, "re");
    struct buffer text = {0};
    if (!file)
        die("%s: cannot open the %s: %s", path, what, strerror(errno));
    for (size_t count = 1; count && text.size <= LARGEST_TEXT; text.size += count) {
        uint8_t *end = buffer_reserve(&text, BUFSIZ);
        count = end ? fread(end, 1, BUFSIZ, file) : 0;
    }
    size_t length = strlen(buffer_string(&text));
    at_end(offkit_free, text.data);
    if (ferror(file) || text.failed)
        die("%s: cannot read the %s: %s", path, what, strerror(errno));
    fclose(file);
    if (length != text.size || text.size > LARGEST_TEXT)
        die("%s: a %s must be UTF-8 text of at most 256 MiB", path, what);
    char *start = (char *)text.data;
    return starts_with(start, "\xef\xbb\xbf") ? start + 3 : start;
}

/* Cuts the next word out of the text, in place. Quotes and backslashes work as they do for gcc. */
static const char *take_word(char **text, const char *path)
{
    static const char blanks[] = " \t\r\n\f\v";
    char *word = *text + strspn(*text, blanks), *from = word, *to = word, quote = 0;
    if (!*word)
        return NULL;
    for (; *from && (quote || !strchr(blanks, *from)); from++) {
        if (*from == '\\' && from[1])
            *to++ = *++from;
        else if (*from == quote)
            quote = 0;
        else if (!quote && (*from == '"' || *from == '\''))
            quote = *from;
        else
            *to++ = *from;
    }
    if (quote)
        die("%s: a quotation mark is not closed", path);
    *text = *from ? from + 1 : from;
    *to = 0;
    return word;
}

static void expand(struct words *out, const char *word, unsigned depth, unsigned *files)
{
    if (word[0] != '@' || !word[1]) {
        words_push(out, word);
        return;
    }
    if (depth == DEEPEST_RESPONSE_FILE || ++*files > MOST_RESPONSE_FILES)
        die("%s: response files include one another without end", word + 1);
    char *text = read_text(word + 1, "response file");
    for (const char *inner; (inner = take_word(&text, word + 1));)
        expand(out, inner, depth + 1, files);
}

struct words expand_response_files(struct words words)
{
    static struct words expanded;
    unsigned files = 0;
    FOR_EACH (word, words)
        expand(&expanded, *word, 0, &files);
    return expanded;
}
