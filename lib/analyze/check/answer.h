/* Answering for one GPU: first from labels alone (fit.c), then, if some units load and others do
 * not, by comparing their symbols (names.c, gaps.c). */
#pragma once

#include "analyze/check/check.h"
#include "base/map.h"
#include "target/target.h"

enum outcome { FITS_NATIVE, FITS_JIT, FITS_LINK, FITS_NOT, FITS_SPARE, FITS_UNASKED };

/* How one unit fares. */
struct fit {
    enum outcome outcome;
    /* The image that is loaded or, failing that, the nearest; its place among the check's images.
     * SIZE_MAX if the unit is empty. */
    size_t image;
    const char *obstacle; /* what keeps an image for this very GPU from loading; or NULL */
    uint16_t ptx_major, ptx_minor;
    unsigned needs_cuda;
};

struct trial {
    struct check *check;
    struct target gpu;
    offkit_answer *answer;
    struct fit *fits; /* one for each unit */
    bool *marks;      /* scratch space for choosing */
    bool relinks;     /* the driver has to link relocatable code again */
};

offkit_status fit_units(struct trial *trial, offkit_error *err);
/* Sets `*obstacle` if libomptarget would load nothing that runs, although `best` does. */
offkit_status consult_libomptarget(const struct trial *trial, const struct unit *unit,
                                   const offkit_image *best, const char **obstacle,
                                   offkit_error *err);
/* A setting that the loaded code needs and the GPU's name leaves open, or NULL. */
const char *find_condition(const struct trial *trial);
/* Whether any one GPU could load something of every unit, as far as labels tell. */
bool one_gpu_loads_all(const struct trial *trial);

/* The kernels of an image or, if it has none, its variables. A name is a number. */
struct image_names {
    bool is_read, is_known, are_variables;
    const size_t *items;
    size_t count;
    const size_t *variables; /* all of them, for finding what it provides */
    size_t variable_count;
};

/* Each image is read once, however many GPUs ask. */
struct names {
    struct image_names *of_image;
    struct map numbers;
    VEC(const char *) texts;
};

/* Of each unit that loads or does not, the image of its fit; or every image. */
enum names_of { OF_LOADED, OF_MISSING, OF_ALL };
offkit_status names_read(struct names *names, const struct trial *trial, enum names_of which,
                         offkit_error *err);
/* Sets the answer's gaps and its counts of missing and covered containers. `*runs` is false if no
 * kernel is left to run. */
offkit_status find_gaps(struct trial *trial, struct names *names, bool *runs, offkit_error *err);

static inline bool is_loaded(const struct fit *fit)
{
    return fit->outcome < FITS_NOT;
}
