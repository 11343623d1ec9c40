#pragma once

#include "container/container.h"

#define OFFLOAD_SECTION ".llvm.offloading"
#define SHT_LLVM_OFFLOADING 0x6fff4c0bU

/* Where an image's stored bytes were put, from the start of the rope. */
struct stored_at {
    uint64_t offset, size;
};

/* Version 1 holds one image, so several become several containers. `placed` may be NULL. */
offkit_status offload_write(const struct layout *layout, offkit_images images, struct rope *out,
                            struct stored_at *placed, offkit_error *err);
/* Sets the image's runtime, triple and arch from its numbers and metadata. */
void offload_apply_label(struct image *image);
/* The pairs for an image that was not labelled for this format. */
offkit_status offload_own_metadata(struct arena *arena, const offkit_image *image,
                                   const offkit_pair **metadata, size_t *count, offkit_error *err);

/* LLVM's numbers, in containers and in entries. */
uint16_t offload_runtime_number(offkit_runtime runtime, unsigned llvm);
offkit_runtime offload_runtime_of(uint16_t number);
uint16_t offload_kind_number(offkit_kind kind, unsigned llvm);
/* The image kind that llvm-offload-binary would store for a file of that name and kind. */
uint16_t offload_kind_number_by_name(const char *path, offkit_kind kind);
