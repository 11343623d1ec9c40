/* Building a program from MLIR.
 *
 * All of it happens in one child process, which loads the program once. Each side is translated in
 * a child of that, so the host and the devices are compiled at once and none needs a copy. */
#pragma once

#include "module/mlir.h"

#include <offkit/wrap.h>

/* What the caller asked for, checked and with its defaults filled in. */
struct request {
    struct arena arena;
    const struct mlir_module *mlir;
    offkit_sources sources;
    offkit_compile_options options;
    offkit_link_options link;
    bool for_jit;
};

/* Images that are registered together: OpenMP's, or those of one gpu.binary. */
struct part {
    const struct gpu_binary *binary;
    VEC(const offkit_image *) images;
    VEC(offkit_binding) kernels; /* of a binary */
};

/* A part's code for one target. It is built on a thread of its own. */
struct piece {
    struct part *part;
    struct side side;
    bool is_given; /* as a gpu.binary's object, so there is nothing to translate */
    span code;
    struct arena arena;
    offkit_file *images;
};

struct build {
    const struct request *request;
    struct arena arena;
    struct outline *program;
    offkit_runtime vendor; /* that kernels are launched with */
    VEC(struct part *) parts;
    VEC(struct piece) pieces;
    span host_object;
};

static inline offkit_images part_images(const struct part *part)
{
    return (offkit_images){part->images.items, part->images.count};
}

/* request.c */
offkit_status request_open(struct request *request, offkit_sources sources,
                           const offkit_compile_options *options, offkit_error *err);
void request_free(struct request *request);
/* Runs `task` in a child, on the request, and logs what it prints. */
offkit_status request_call(struct request *request, child_task *task, span *result,
                           offkit_error *err);

/* plan.c: loads the program, and decides which parts it has and what each is made of. */
offkit_status build_plan(struct build *build, const struct request *request, offkit_error *err);

/* build.c */
offkit_status build_side(struct arena *arena, const struct build *build, struct side side,
                         span *result, offkit_error *err);
struct side host_side(const struct build *build);
/* Makes each part's images and, unless a bare image is all that is wanted, the host's object. */
offkit_status build_all(struct build *build, offkit_error *err);

/* run.c: the path of Flang's runtime library, or NULL. */
const char *flang_runtime(struct arena *arena);
