/* The one copy of the rules for which image runs where. */
#pragma once

#include "base/error.h"

#include <offkit/target.h>

/* The "processor" of SPIR-V that HIP compiles for whichever AMD GPU is present. */
#define AMD_SPIRV "amdgcnspirv"

enum vendor { VENDOR_NONE, VENDOR_NVIDIA, VENDOR_AMD };

enum setting { SETTING_ANY, SETTING_OFF, SETTING_ON };

/* An image's arch, or a GPU, taken apart. */
struct target {
    enum vendor vendor;
    uint32_t sm;        /* NVIDIA: 90 for sm_90 */
    char suffix;        /* NVIDIA: 'a', 'f' or 0 */
    char processor[32]; /* AMD: "gfx90a", "gfx9-generic" or "amdgcnspirv" */
    enum setting xnack, sramecc;
};

/* False, with VENDOR_NONE, if `arch` (which may be NULL) names no GPU. Takes any spelling. */
bool target_parse(const char *arch, struct target *target);
/* Sets `*target` only if the triple names one processor, as amdgpu9.0a does. Code for a family's
 * triple can still be linked for any of its members. */
bool triple_processor(const char *triple, struct target *target);
/* The runtime's own spelling. */
offkit_gpu target_name(const struct target *target);
/* Whether it is one of AMD's families. */
bool target_is_generic(const struct target *target);

/* How much the GPU's runtime prefers an image of that kind and target: 0 if it cannot run there,
 * otherwise the highest wins. Bitcode, LTO-IR and unknown kinds rank below anything loadable. A
 * kind does not tell whether code is linked; that is for the caller to ask. */
unsigned target_rank(const struct target *gpu, offkit_kind kind, const struct target *image);
/* Whether some GPU could run both targets' code for exactly the same processor: gfx90a overlaps
 * gfx90a:xnack+, but gfx90a:xnack- does not. */
bool target_overlaps(const struct target *a, const struct target *b);
/* Whether `a` is the closer fit on a GPU where libomptarget would take either: sm_86 refines sm_80,
 * and gfx1100 refines gfx11-generic. That runtime knows only the numbers of NVIDIA's targets. */
bool target_refines(const struct target *a, const struct target *b);

/* How far an image is from running on the GPU, for finding the nearest. Only the order has meaning.
 * Of equals, machine code comes first, since it is the quickest to list. */
uint64_t target_distance(const struct target *gpu, offkit_kind kind, const struct target *image);

struct refusal {
    char text[192];
};
/* Fills in a variable named `refusal`, and is its value. */
#define REFUSE(...) (snprintf(refusal.text, sizeof refusal.text, __VA_ARGS__), refusal)
/* Why code of the GPU's own vendor has rank 0 there. */
struct refusal target_refusal(const struct target *gpu, const struct target *image);

/* Whether a label contradicts what the image says of itself. "" and NULL contradict nothing. */
bool arch_contradicts(const char *stated, offkit_kind kind, const char *actual);
bool triple_contradicts(const char *stated, const char *actual);
