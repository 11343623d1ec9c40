/* An open file, and finding the containers in it. */
#pragma once

#include "container/container.h"
#include "elf/read.h"

/* An archive member that is no archive itself, or the whole file. */
struct member {
    const char *name; /* NULL for the whole file */
    const struct input *input;
    span bytes;
    bool is_host; /* `elf` is open, and is no device image */
    struct elf elf;
    bool is_foreign; /* a host that can only be read: COFF, PE or bitcode */
};

struct offkit_file {
    struct arena arena;
    const struct input *input;
    offkit_open_options options;
    VEC(const struct member *) members;
    VEC(struct container *) containers;
    VEC(const offkit_image *) images;
    VEC(offkit_error) problems;
};

/* Where a search for containers stands. */
struct search {
    struct offkit_file *file;
    struct reading reading;
    const struct member *member;
    const char *section;
    size_t section_index;
};

/* A container at the search's place, not yet part of the file. NULL when memory runs out. */
struct container *search_new_container(const struct search *search, span region);
offkit_status search_keep(struct search *search, struct container *container, offkit_error *err);
/* Records `err`, with the search's place before it, as one of the file's problems. Fails if the
 * search must stop. */
offkit_status search_note(struct search *search, offkit_error *err);

/* Reads containers that follow one another, with only zeros between them. */
offkit_status search_region(struct search *search, span region, offkit_error *err);
/* Reads the containers that lie among other data, at multiples of SCAN_STEP. Compilers and bin2c
 * align embedded data to more than that. */
enum { SCAN_STEP = 4 };
offkit_status search_data(struct search *search, span data, offkit_error *err);
offkit_status search_elf(struct search *search, offkit_error *err);
/* Whether the bytes are MLIR that may have a gpu.binary. */
bool holds_gpu_binary(span bytes);
offkit_status search_gpu_binaries(struct search *search, offkit_error *err);
/* Whether bitcode is a host's, with containers in it. */
bool is_fat_bitcode(span bytes);

/* "FILE" or "FILE(MEMBER)". */
struct place member_place(const struct offkit_file *file, const struct member *member);

/* Whether it is linked with HIP 5 or older. */
bool member_needs_old_hip(const struct member *member);
/* The release of libomptarget that it is linked with; 0 if none, or a build between releases, as
 * ROCm's is. */
unsigned member_libomptarget(const struct member *member);
