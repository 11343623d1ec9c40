#include "image/message_pack.h"

struct token take_token(struct document *document)
{
    mpack_tokbuf_t state = {0};
    mpack_token_t raw;
    const char *next = (const char *)document->rest.data;
    size_t left = document->rest.size;
    document->damaged =
        document->damaged || !left || mpack_read(&state, &next, &left, &raw) != MPACK_OK;
    if (document->damaged)
        return (struct token){MPACK_TOKEN_NIL};
    struct token token = {raw.type,
                          raw.type == MPACK_TOKEN_UINT ? mpack_unpack_uint(raw) : raw.length};
    document->damaged = !span_slice(span_of(next, left), 0, state.passthrough, &token.text);
    document->rest = span_from(span_of(next, left), token.text.size);
    return token;
}
