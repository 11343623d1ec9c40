#include "analyze/diff/digest.h"

#include "image/reader.h"
#include "support/text.h"

/* Private pieces that lie deeper than this count as unused, and so join a remainder. */
enum { DEEPEST_USE = 64 };

const offkit_figures no_figures = {OFFKIT_UNKNOWN, OFFKIT_UNKNOWN, OFFKIT_UNKNOWN,
                                   OFFKIT_UNKNOWN, OFFKIT_UNKNOWN, OFFKIT_UNKNOWN};

static void describe_kernel(struct piece *piece, const offkit_symbol *kernel)
{
    const int64_t resources[] = {
        kernel->registers, kernel->scalar_registers, kernel->spills,      kernel->stack,
        kernel->shared,    kernel->local_memory,     kernel->max_threads,
    };
    piece->role = ROLE_KERNEL;
    piece->figures =
        (offkit_figures){figure(kernel->size), kernel->registers, kernel->scalar_registers,
                         kernel->spills,       kernel->stack,     kernel->shared};
    piece->hash = hash_bytes(span_of(resources, sizeof resources));
    for (size_t i = 0; i < kernel->parameter_count; i++)
        mix_into(piece, (uint64_t)kernel->parameters[i].offset << 32 | kernel->parameters[i].size);
}

offkit_status add_piece(struct cutter *cutter, enum role role, const char *name, uint64_t size,
                        size_t *index, offkit_error *err)
{
    struct digest *digest = cutter->digest;
    struct piece piece = {role, name, ROLE_OTHER, .figures = no_figures};
    piece.figures.size = figure(size);
    if (!is_private(&piece)) {
        NEED(piece.name = arena_strdup(&digest->arena, name));
        piece.key = hash_text(name);
    }
    size_t kernel =
        role == ROLE_FUNCTION ? map_get(&cutter->kernels, span_of_string(name)) : MAP_MISSING;
    if (kernel != MAP_MISSING)
        describe_kernel(&piece, cutter->symbols.items[kernel]);
    *index = digest->pieces.count;
    NEED(PUSH(&digest->arena, &digest->pieces, piece));
    return OFFKIT_OK;
}

offkit_status add_remainder(struct cutter *cutter, enum role role, const char *name, uint64_t size,
                            uint64_t hash, offkit_error *err)
{
    enum { LONGEST_NAME = 1024 };
    span key = span_of(name, strnlen(name, LONGEST_NAME));
    size_t *index = map_at(&cutter->scratch, &cutter->remainders, key);
    NEED(index);
    if (*index == MAP_MISSING) {
        NEED(name = arena_string(&cutter->scratch, key));
        TRY(add_piece(cutter, role, name, 0, index, err));
    }
    struct piece *remainder = piece_at(cutter, *index);
    remainder->role = MIN_OF(remainder->role, role);
    remainder->hash += hash;
    remainder->figures.size = figure((uint64_t)remainder->figures.size + size);
    return OFFKIT_OK;
}

offkit_status add_use(struct cutter *cutter, size_t user, size_t used, offkit_error *err)
{
    NEED(PUSH(&cutter->digest->arena, &piece_at(cutter, user)->uses, used));
    return OFFKIT_OK;
}

bool is_private_name(const char *name, bool is_function, bool is_local)
{
    if (name[0] == '$' || name[0] == '.' || starts_with(name, "__const_") ||
        starts_with(name, "__unnamed_") || starts_with(name, "__omp_outlined"))
        return true;
    /* A function's static variables, and names such as table.0 or f.omp_outlined. */
    return (!is_function && starts_with(name, "_ZZ")) || (is_local && strchr(name, '.')) ||
           strstr(name, "_$_") || strstr(name, "_omp_outlined");
}

uint64_t hash_private_name(const char *name)
{
    size_t length = strlen(name);
    while (length && strchr("0123456789.$_", name[length - 1]))
        length--;
    return hash_name(span_of(name, length));
}

/* Adds to a piece's hash the names of the pieces it uses, or for private ones their contents. */
static void resolve(struct digest *digest, struct piece *piece, unsigned depth)
{
    piece->state = OPEN;
    uint64_t hash = piece->hash;
    FOR_EACH (index, piece->uses) {
        struct piece *used = &digest->pieces.items[*index];
        if (is_private(used) && used->state == UNSEEN && depth < DEEPEST_USE)
            resolve(digest, used, depth + 1);
        used->is_used |= used->state == DONE;
        hash = hash_mix(hash, is_private(used) ? used->hash : used->key);
    }
    piece->hash = hash;
    piece->state = DONE;
}

static offkit_status finish(struct cutter *cutter, offkit_error *err)
{
    struct digest *digest = cutter->digest;
    FOR_EACH (piece, digest->pieces)
        if (!is_private(piece))
            resolve(digest, piece, 0);
    FOR_EACH (piece, digest->pieces)
        if (piece->role == ROLE_PRIVATE && piece->state == UNSEEN)
            resolve(digest, piece, 0);
    for (size_t i = 0, count = digest->pieces.count; i < count; i++) {
        struct piece piece = *piece_at(cutter, i);
        if (piece.role == ROLE_PRIVATE && !piece.is_used)
            TRY(add_remainder(cutter, piece.role_if_unused, piece.name,
                              (uint64_t)piece.figures.size, piece.hash, err));
    }
    FOR_EACH (piece, digest->pieces) {
        if (is_private(piece))
            piece->name = NULL; /* it was borrowed */
        else
            digest->hash += hash_mix(piece->key, piece->hash);
    }
    return OFFKIT_OK;
}

offkit_status cut_opaque(struct cutter *cutter, span bytes, offkit_error *err)
{
    size_t index;
    FOR_EACH (symbol, cutter->symbols) {
        if ((*symbol)->kind != OFFKIT_SYMBOL_VARIABLE)
            TRY(add_piece(cutter, ROLE_FUNCTION, (*symbol)->name, 0, &index, err));
    }
    return add_remainder(cutter, ROLE_OTHER, "contents", bytes.size, hash_bytes(bytes), err);
}

static offkit_status cut(struct cutter *cutter, span bytes, offkit_error *err)
{
    TRY(image_symbols(&cutter->scratch, bytes, &cutter->symbols, err));
    for (size_t i = 0; i < cutter->symbols.count; i++) {
        const offkit_symbol *symbol = cutter->symbols.items[i];
        if (symbol->kind != OFFKIT_SYMBOL_KERNEL)
            continue;
        NEED(map_put(&cutter->scratch, &cutter->kernels, span_of_string(symbol->name), i));
    }
    offkit_kind kind = image_kind(bytes);
    if (kind == OFFKIT_KIND_PTX)
        TRY(cut_ptx(cutter, bytes, err));
    else if (kind == OFFKIT_KIND_BITCODE)
        TRY(cut_bitcode(cutter, bytes, err));
    else if (cutter->symbols.known && kind != OFFKIT_KIND_SPIRV)
        TRY(cut_elf(cutter, bytes, err));
    else
        TRY(cut_opaque(cutter, bytes, err));
    return finish(cutter, err);
}

offkit_status digest_image(struct digest *digest, span bytes, offkit_error *err)
{
    struct cutter cutter = {digest};
    offkit_status status = cut(&cutter, bytes, err);
    arena_free(&cutter.scratch);
    return status;
}
