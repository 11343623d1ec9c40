/* A device link, in the order of its steps.
 *
 *   inputs.c     opens what the host's linker would, as parts: objects and archive members
 *   parts.c      finds each part's device code
 *   select.c     works out which parts the host takes, and from them the targets
 *   device.c     for each target, takes device code by symbol; libraries.c finds more
 *   lto.c        turns a target's bitcode into one object
 *   linkers.c    runs the target's linker on the objects
 *   object.c     wraps the images */
#pragma once

#include "base/rope.h"
#include "host/file.h"
#include "link/resolve.h"
#include "target/merge.h"

#include <offkit/link.h>

typedef VEC(const char *) string_list;

/* An image that awaits linking. */
struct code {
    const offkit_image *image;
    struct link_target target;
    offkit_runtime runtime;
    bool runtime_is_guess;
};

struct part {
    struct unit host; /* `taken` says that the program has this part */
    const char *name; /* without its archive or folder */
    span bytes;
    offkit_link_input origin;
    bool is_lazy;
    bool is_host;    /* it is for the host's linker too */
    bool is_bundled; /* in the older way, in which the host code does its own registering */
    offkit_file *file;
    VEC(struct code) codes;
};

/* A shared library or an archive of host code, which a CPU's device code may call too. */
struct host_library {
    const char *path;
    span sample; /* the file, or its first member */
    bool is_archive;
    size_t first_part, end_part;
};

/* Code that a target has been offered. */
struct candidate {
    struct unit unit;
    const struct part *part;
    const struct code *code;
    span bytes;
};

/* One target's link. It runs on a thread of its own. */
struct job {
    struct arena arena;
    const struct link *link;
    struct link_target target;
    const char *name;  /* the arch, or else the triple */
    bool is_inferred;  /* from archives alone */
    unsigned runtimes; /* bits `1 << runtime` */
    struct resolver resolver;
    size_t index, parts_seen, file_count;
    struct buffer log;
    span image;
};

struct link {
    struct arena arena;
    offkit_link_options options;
    struct stat output; /* the file that the result will replace, or zero */
    size_t positions;
    VEC(struct part *) parts;
    VEC(struct host_library) libraries;
    string_list library_paths;
    struct unit roots;      /* what the host needs before any input */
    unsigned entry_release; /* of LLVM, as the entries show it; 0 if there are none */
    VEC(struct job *) jobs;
    const char *scratch; /* how the paths of intermediate files begin */
};

/* Every unit that a job's resolver has begins a candidate. */
static inline const struct candidate *candidate_of(const struct unit *unit)
{
    return (const struct candidate *)unit;
}

/* inputs.c */
/* A leading '=' stands for the sysroot. NULL counts as a lack of memory. */
offkit_status add_library_path(struct link *link, const char *folder, offkit_error *err);
offkit_status add_library_paths(struct link *link, offkit_error *err);
offkit_status add_input(struct link *link, offkit_link_input input, unsigned depth,
                        offkit_error *err);
/* The path if there is such a file, else NULL. */
const char *existing(const char *path);
/* The path of a file in one of the library folders, or NULL. */
const char *find_in_library_paths(struct arena *arena, const struct link *link, const char *name);
offkit_status add_root(struct link *link, span name, offkit_error *err);
/* script.c */
offkit_status add_script(struct link *link, offkit_link_input script, span text, unsigned depth,
                         offkit_error *err);
/* parts.c: opens the parts from number `first` on. */
offkit_status open_parts(struct link *link, size_t first, offkit_error *err);
bool awaits_link(const struct elf_section *section);

/* select.c */
offkit_status take_host_parts(struct link *link, offkit_error *err);
offkit_status choose_targets(struct link *link, offkit_error *err);

/* device.c */
/* Offers the job each part that it has not seen yet. */
offkit_status take_device_code(struct job *job, offkit_error *err);
bool job_needs(const struct job *job, const char *prefix);
offkit_status link_device_code(struct job *job, offkit_error *err);
/* fortran.c: may replace a CPU object by a changed copy. */
offkit_status weaken_fortran_main(struct arena *arena, span *object, offkit_error *err);
/* libraries.c */
offkit_status add_default_libraries(struct link *link, struct job *job, offkit_error *err);
/* Advice for when the symbol is undefined, or "". */
const char *library_remedy(const struct job *job, span symbol);
bool lacks_openmp_runtime(const struct job *job);
/* lto.c */
bool makes_bitcode(const struct job *job);
/* `*product` stays empty if there is no bitcode. */
offkit_status link_bitcode(struct job *job, span *product, offkit_error *err);

/* linkers.c */
struct object_file {
    const char *name;
    span bytes;
};
typedef VEC(struct object_file) object_list;
offkit_status link_objects(struct job *job, object_list objects, offkit_error *err);
/* Writes the objects to files, and adds their paths. */
offkit_status add_objects(struct job *job, object_list objects, string_list *command,
                          offkit_error *err);
/* Runs the command with -o and a new path, and reads that file. */
offkit_status run_for_output(struct job *job, string_list command, const char *extension,
                             span *result, offkit_error *err);
/* cpu.c */
offkit_status link_cpu(struct job *job, object_list objects, offkit_error *err);

/* programs.c */
offkit_status find_program(struct job *job, const char *name, string_list *command,
                           offkit_error *err);
/* Adds the caller's arguments for a tool. `before`, unless it is NULL, goes before each. */
void add_arguments(struct job *job, offkit_link_tool tool, const char *before,
                   string_list *command);
/* Adds words up to a NULL. A failure sticks in the arena. */
__attribute__((sentinel)) void add_words(struct job *job, string_list *command, ...);
offkit_status run_program(struct job *job, string_list command, offkit_error *err);
/* Where the CUDA toolkit is, if anywhere. */
const char *cuda_folder(struct job *job);

/* archive.c */
offkit_status write_device_archive(struct job *job, struct rope *out, offkit_error *err);
/* object.c */
/* Whether compilers put entries in the section of that name. */
bool is_entry_table(const char *name);
/* Refuses parts whose entries cannot be in one program, and sets `entry_release`. */
offkit_status compare_entries(struct link *link, offkit_error *err);
offkit_status write_host_object(struct link *link, offkit_images images, offkit_output *output,
                                offkit_error *err);
