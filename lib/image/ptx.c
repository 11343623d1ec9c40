/* PTX is NVIDIA's portable assembly language, which the driver compiles when it loads it. A module
 * opens with three directives, the last of them optional:
 *
 *     .version 8.0
 *     .target sm_90a, debug
 *     .address_size 64 */
#include "image/reader.h"

#include "image/ptx_lexer.h"
#include "target/target.h"

/* Takes ".version MAJOR.MINOR". */
static bool take_version(struct lexer *lexer, uint16_t *major, uint16_t *minor)
{
    if (!lexer_accept(lexer, ".version"))
        return false;
    span token = lexer->token;
    size_t point = span_find(token, SPAN_LITERAL("."));
    uint64_t whole, fraction;
    struct lexer before = lexer_open(span_first(token, point));
    struct lexer behind = lexer_open(span_from(token, point + 1));
    if (!lexer_number(&before, &whole) || !lexer_number(&behind, &fraction))
        return false;
    *major = (uint16_t)whole;
    *minor = (uint16_t)fraction;
    lexer_advance(lexer);
    return true;
}

bool is_ptx(span bytes)
{
    struct lexer lexer = lexer_open(bytes);
    uint16_t major, minor;
    return take_version(&lexer, &major, &minor);
}

static offkit_status read_header(struct lexer *lexer, struct identity *identity, offkit_error *err)
{
    if (!take_version(lexer, &identity->major, &identity->minor) || !lexer_accept(lexer, ".target"))
        return malformed(err, "line %zu: PTX needs a .target after its .version",
                         lexer_line(lexer));
    do {
        char word[32] = "";
        struct target target;
        if (lexer->token.size && lexer->token.size < sizeof word)
            memcpy(word, lexer->token.data, lexer->token.size);
        if (target_parse(word, &target) && target.vendor == VENDOR_NVIDIA)
            SET_TEXT(identity->arch, target_name(&target).name);
        lexer_advance(lexer);
    } while (lexer_accept(lexer, ","));
    if (!identity->arch[0])
        return malformed(err, "the PTX .target names no GPU");
    /* The language's default is 32, which CUDA 12 dropped. */
    uint64_t bits = 64;
    if (lexer_accept(lexer, ".address_size") &&
        (!lexer_number(lexer, &bits) || (bits != 32 && bits != 64)))
        return malformed(err, "the PTX .address_size is neither 32 nor 64");
    SET_TEXT(identity->triple, bits == 64 ? "nvptx64-nvidia-cuda" : "nvptx-nvidia-cuda");
    return OFFKIT_OK;
}

offkit_status ptx_identify(span bytes, struct identity *identity, offkit_error *err)
{
    struct lexer lexer = lexer_open(bytes);
    TRY(read_header(&lexer, identity, err));
    identity->linked = true;
    if (span_find(bytes, SPAN_LITERAL(".entry " REGION_PREFIX)) < bytes.size)
        identity->runtime = OFFKIT_RUNTIME_OPENMP;
    return OFFKIT_OK;
}
