/* A program on its way from MLIR to LLVM.
 *
 * MLIR's translation and its OpenMPIRBuilder do all the lowering of OpenMP, once for the host and
 * once for each device. What they lack is the front end's part, which is here: giving each side a
 * module of its own that holds only what it needs, and making the sides agree on every region's
 * name and parameters.
 *
 * A program is loaded once (load.c). Each side is then made in a fork, which changes the modules
 * in place (host.c, device.c, gpu.c) and translates the result (translate.c). */
#pragma once

#include "base/map.h"
#include "mlir/ir.h"
#include "module/mlir.h"
#include "llvm/session.h"

#define DECLARE_TARGET "omp.declare_target"
#define ENTRY_ATTRIBUTE "offkit.entry"
#define POINTER_SUFFIX "_decl_tgt_ref_ptr"

/* The operand groups of omp.target, omp.map.info and omp.teams. */
enum {
    TARGET_DEPEND = 2,
    TARGET_DEVICE,
    TARGET_DEVICE_ADDRESSES,
    TARGET_HOST_EVAL,
    TARGET_IF,
    TARGET_IN_REDUCTION,
    TARGET_DEVICE_POINTERS,
    TARGET_MAPS,
    TARGET_PRIVATE,
    TARGET_THREAD_LIMIT,
};
enum { MAP_VARIABLE, MAP_POINTER, MAP_MEMBERS, MAP_BOUNDS };
enum { TEAMS_THREAD_LIMIT = 7 };

enum { VISIBILITY_DEFAULT, VISIBILITY_HIDDEN, VISIBILITY_PROTECTED };

/* A function, a variable, or a declaration that OpenMP's clauses refer to. */
struct symbol {
    MlirOperation op;
    const char *name;
    enum { UNMARKED, FOR_ANY, FOR_HOST, FOR_DEVICE } mark;
    bool is_variable;
    bool is_linked;   /* `declare target link` */
    bool is_indirect; /* the device has only a pointer to it */
    bool on_device;   /* marked for it, or reached from what is */
    bool on_host;
    bool is_exported; /* though it was local */
};

/* A host module, or a ready device module. */
struct unit {
    MlirOperation module;
    const char *file;
    bool is_ready;
    VEC(struct symbol) symbols;
    struct map symbol_index;
    op_list regions; /* in the order of the outline's */
};

struct program {
    struct outline outline;
    struct arena *arena;
    const offkit_compile_options *options;
    MlirContext context;
    const char *file;  /* that messages are about, where a location names none */
    offkit_error *err; /* takes the first of MLIR's errors */
    uint64_t fingerprint;
    struct unit host;
    VEC(struct unit) devices;
    op_list binaries;
    /* For each region's `host_eval` values: the constant that it is, or null if it is passed. */
    op_list *host_constants;
};

/* A side being made. */
struct job {
    struct program *program;
    const struct side *side;
    struct arena *arena;
    struct unit *unit;
    MlirOperation module;
    struct session session;
    LLVMModuleRef ir;
};

/* parse.c */
struct program *program_new(offkit_error *err);
offkit_status parse_source(struct program *program, offkit_source source, MlirOperation *module);
const char *location_text(const struct program *program, MlirLocation location);
/* The start of a location: the first line and column in it, which are 0 if it has none. */
MlirLocation file_location(MlirLocation location);
offkit_status run_passes(MlirOperation op, const char *pipeline);

/* lower.c: from the standard dialects to those that translate. */
offkit_status lower(struct program *program, MlirOperation module);
/* Refuses the first operation that is in none of `dialects`, a list that ends with NULL. */
offkit_status check_dialects(struct arena *arena, MlirOperation root, const char *const *dialects);

/* memref.c: maps of memrefs, before and after lowering. */
offkit_status note_memref_maps(struct arena *arena, MlirOperation module);
offkit_status lower_memref_maps(struct arena *arena, MlirOperation module);

/* regions.c */
offkit_status name_regions(struct program *program);
offkit_status pair_regions(struct program *program, struct unit *device);
offkit_status check_openmp(struct job *job);
const char *as_identifier(struct arena *arena, const char *name);
/* The region's block argument for an operand in one of the groups that have them. */
MlirValue region_argument(MlirOperation region, int group, intptr_t index);
/* The omp.map.info operations of its maps and then its device addresses. */
op_list region_maps(struct arena *arena, MlirOperation region);
MlirValue map_argument(MlirOperation region, size_t index);
bool is_member(op_list maps, MlirOperation map);

/* values.c: getting the host's values into a region. */
/* With a location from within, whose debug scope is the kernel's. */
struct cursor region_start(MlirOperation region);
/* Adds a kernel parameter for an integer, and gives the integer as `inside` sees it. */
MlirValue pass_integer(MlirOperation region, MlirValue value, struct cursor inside);
void note_host_constants(struct program *program);
void host_eval_on_host(struct job *job, size_t index);
offkit_status host_eval_on_device(struct job *job, size_t index);

/* symbols.c */
offkit_status sort_symbols(struct program *program, struct unit *unit);
struct symbol *find_symbol(const struct unit *unit, const char *name);
/* The variable or function whose address `value` is, or NULL. */
struct symbol *addressed_symbol(const struct unit *unit, MlirValue value);
/* The `declare target` variable that a map is of, or NULL. */
struct symbol *mapped_declared(const struct unit *unit, MlirOperation map);
/* Whether it is a variable that exists on both sides, with an entry that ties the two. */
bool is_shared_variable(const struct symbol *symbol);
/* Whether it is what a ready device module says of itself, such as its list of constructors. */
bool is_ready_setting(const struct unit *unit, MlirOperation op);
void set_mark(MlirOperation op, const char *device_type, const char *capture);
/* Declares a function of the runtime, unless the module has. */
void require_function(struct job *job, const char *name, const char *type);

/* attributes.c: what a side's module says of itself. */
uint32_t stated_requirements(struct arena *arena, MlirOperation module);
void describe_module(struct job *job, const char *triple);
void describe_openmp(struct job *job);

/* Each of these makes `job->module` ready to translate, and then finishes `job->ir`. */
offkit_status prepare_host(struct job *job);
offkit_status finish_host(struct job *job);
offkit_status prepare_device(struct job *job);
offkit_status finish_device(struct job *job);
offkit_status prepare_gpu_module(struct job *job);

/* retarget.c: the host's functions and variables, made fit for the device. */
offkit_status retarget(struct job *job);

/* repair.c */
void repair_maps(struct job *job);
void repair_simd(struct job *job);

/* math.c */
void use_vendor_math(struct job *job);

/* gpu.c */
offkit_status list_binaries(struct program *program, MlirOperation module);
offkit_status list_launches(struct program *program);
offkit_status lower_launches(struct job *job);
offkit_status link_launch_support(struct job *job);

/* names.c: the translation invents names, and these put ours in their place. */
void state_entries(struct job *job);
void label_regions(struct job *job);
void apply_names(struct job *job);
/* Whether it is the location that label_regions() puts in front of a region's own. */
bool is_region_label(MlirLocation location);

/* translate.c */
/* The function or variable of that name, or NULL. */
LLVMValueRef named_value(LLVMModuleRef ir, const char *name);

/* The module's interface. */
offkit_status load(offkit_sources sources, const offkit_compile_options *options,
                   struct outline **outline, offkit_error *err);
offkit_status find_binaries(offkit_source source, struct outline **outline, offkit_error *err);
child_task translate, blame;
offkit_status jit_open(span object, struct jit **result, offkit_error *err);
offkit_status jit_add_archive(struct jit *jit, const char *path, offkit_error *err);
offkit_status jit_define(struct jit *jit, const char *name, void *address, offkit_error *err);
offkit_status jit_lookup(struct jit *jit, const char *name, void **address, offkit_error *err);
