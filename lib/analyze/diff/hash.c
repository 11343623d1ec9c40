/* Compilers keep private names apart by putting something of the source file in them:
 *
 *     nvcc     38_GLOBAL__N__ID, 36_INTERNAL_ID, __nv_static_27__ID_
 *              The number is a length. ID is HASH_7_file_cu_TAIL, where HASH comes from the path
 *              and TAIL may hold a process number.
 *     OpenMP   __omp_offloading_DEVICE_INODE_function_l12
 *     clang    __hip_cuid_HASH, name.intern.HASH, name__static__HASH and the like */
#include "analyze/diff/hash.h"

#include "image/reader.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define DECIMAL "0123456789"
#define HEXADECIMAL "0123456789abcdefABCDEF"

/* The seed moves with the address space, so no file can be built to collide with another. */
uint64_t hash_bytes(span bytes)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.size, (uintptr_t)&hash_bytes);
}

uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    uint64_t pair[] = {hash, value};
    return hash_bytes(span_of(pair, sizeof pair));
}

static bool is_one_of(uint8_t c, const char *set)
{
    return c && strchr(set, c);
}

static bool take(span *text, const char *prefix)
{
    bool found = span_starts_with(*text, span_of_string(prefix));
    if (found)
        *text = span_from(*text, strlen(prefix));
    return found;
}

/* Takes up to 40 digits, and tells whether there were any. */
static bool take_digits(span *text, const char *digits)
{
    size_t count = 0;
    while (count < 40 && is_one_of(load_u8(*text, count), digits))
        count++;
    *text = span_from(*text, count);
    return count > 0;
}

static size_t take_length(span *text)
{
    size_t length = 0;
    for (; length < 1000 && is_one_of(load_u8(*text, 0), DECIMAL); *text = span_from(*text, 1))
        length = 10 * length + load_u8(*text, 0) - '0';
    return length;
}

/* Of nvcc's ID, only the file's name is kept. */
static bool take_module_id(span *text, span *kept)
{
    span rest = *text, id;
    bool is_static = take(&rest, "__nv_static_");
    size_t length = take_length(&rest);
    if (!length || (is_static && !take(&rest, "_")) || !span_slice(rest, 0, length, &id))
        return false;
    if (!is_static && !take(&id, "_GLOBAL__N_") && !take(&id, "_INTERNAL"))
        return false;
    if (!take(&id, "_") || !take_digits(&id, HEXADECIMAL) || !take(&id, "_"))
        return false;
    size_t name_length = take_length(&id);
    *kept = span_first(id, 1 + name_length);
    *text = span_from(rest, length);
    return true;
}

static bool take_marked_hash(span *text, span *kept)
{
    static const char *const markers[] = {
        REGION_PREFIX, "__hip_cuid_", ".intern.", ".static.", "__intern__",
        "__static__",  ".anon.",      "__anon__", ".llvm.",   ".__uniq.",
    };
    for (size_t i = 0; i < COUNT_OF(markers); i++) {
        span rest = *text;
        if (!take(&rest, markers[i]) || !take_digits(&rest, HEXADECIMAL))
            continue;
        if (i == 0 && !(take(&rest, "_") && take_digits(&rest, HEXADECIMAL)))
            return false;
        *kept = span_of_string(markers[i]);
        *text = rest;
        return true;
    }
    return false;
}

static bool take_path_hash(span *text, span *kept)
{
    uint8_t first = load_u8(*text, 0), second = load_u8(*text, 1);
    bool is_length = first >= '1' && first <= '9' && second >= '0' && second <= '9';
    if (is_length)
        return take_module_id(text, kept);
    if (first != '.' && (first != '_' || second != '_'))
        return false;
    return take_module_id(text, kept) || take_marked_hash(text, kept);
}

uint64_t hash_name(span name)
{
    uint64_t hash = 0;
    for (span rest = name, kept; rest.size;) {
        span before = span_first(name, name.size - rest.size);
        if (take_path_hash(&rest, &kept)) {
            hash = hash_mix(hash_mix(hash, hash_bytes(before)), hash_bytes(kept));
            name = rest;
        } else {
            rest = span_from(rest, 1);
        }
    }
    return hash ^ hash_bytes(name);
}

static bool names_source(span path)
{
    static const char *const endings[] = {".c",   ".cc", ".cpp", ".cxx", ".cu", ".cuh",
                                          ".hip", ".h",  ".hh",  ".hpp", ".inl"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        span ending = span_of_string(endings[i]);
        if (path.size > ending.size && span_equal(span_from(path, path.size - ending.size), ending))
            return is_one_of(load_u8(path, 0), "/.") ||
                   span_find(path, SPAN_LITERAL(" ")) == path.size;
    }
    return false;
}

/* OpenMP spells a place in the source ";PATH;function;line;column;;". */
static span without_folder(span text)
{
    span path = span_from(text, load_u8(text, 0) == ';');
    path = span_first(path, span_find(path, SPAN_LITERAL(";")));
    size_t start = names_source(path) ? path.size : 0;
    while (start && load_u8(path, start - 1) != '/')
        start--;
    return span_from(text, span_offset(text, path) + start);
}

uint64_t hash_data(span data)
{
    data = span_trim_zeros(data);
    for (size_t i = 0; i < data.size; i++)
        if (load_u8(data, i) < ' ')
            return hash_bytes(data);
    return hash_name(without_folder(data));
}
