/* MessagePack, a token at a time. Nothing is allocated, so a false length costs nothing. */
#pragma once

#include "base/span.h"

#include <mpack.h>

struct document {
    span rest;
    bool damaged; /* sticks; every token is then nil */
};

struct token {
    mpack_token_type_t type;
    uint64_t value; /* a number, or how many items or pairs follow */
    span text;
};

struct token take_token(struct document *document);
