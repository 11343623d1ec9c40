/* The OpenMP device runtime for a CPU. It is linked into device images, not into liboffkit.
 *
 * For a CPU device clang calls libomp, but flang and MLIR emit the same calls as for a GPU, which
 * only LLVM's DeviceRTL defines. Here they are, on top of libomp. The host plugin calls a kernel
 * once, on the thread that launched it, so a region is a league of one team.
 *
 * This file includes no header, so that it compiles for any CPU without a sysroot. */

#define ENTRY __attribute__((weak, visibility("hidden")))

typedef __INT8_TYPE__ i8;
typedef __INT32_TYPE__ i32;
typedef __INT64_TYPE__ i64;
typedef __UINT32_TYPE__ u32;
typedef __UINT64_TYPE__ u64;

struct location;

/* The compiler's `<kernel>_kernel_environment`. */
struct kernel {
    i8 uses_state_machine, may_nest, mode;
    i32 min_threads, max_threads, min_teams, max_teams, reduction_size, reduction_length;
    struct location *where;
};

/* libomp's kmp_task_t, followed by what we keep for the length of a region. */
struct region {
    void *libomp[5];
    struct location *where;
    struct region *outer;
    int left_host_team, outer_loop_level;
};

typedef void thread_body(i32 *thread, i32 *bound, void *shared);

enum schedule { STATIC_CHUNKED = 33, ORDERED_STATIC_CHUNKED = 65 };

i32 __kmpc_global_thread_num(struct location *where);
void __kmpc_set_thread_limit(struct location *where, i32 thread, i32 limit);
void __kmpc_push_num_threads(struct location *where, i32 thread, i32 count);
void __kmpc_fork_call(struct location *where, i32 argument_count, thread_body *body, ...);
void __kmpc_serialized_parallel(struct location *where, i32 thread);
void __kmpc_end_serialized_parallel(struct location *where, i32 thread);
void __kmpc_barrier(struct location *where, i32 thread);
struct region *__kmpc_omp_task_alloc(struct location *where, i32 thread, i32 flags,
                                     __SIZE_TYPE__ size, __SIZE_TYPE__ shared_size, void *body);
void __kmpc_omp_task_begin_if0(struct location *where, i32 thread, struct region *task);
void __kmpc_omp_task_complete_if0(struct location *where, i32 thread, struct region *task);
void __kmpc_dispatch_init_8u(struct location *where, i32 thread, enum schedule schedule, u64 first,
                             u64 last, i64 step, i64 chunk);
int __kmpc_dispatch_next_8u(struct location *where, i32 thread, i32 *is_last, u64 *first, u64 *last,
                            i64 *step);
void __kmpc_dispatch_fini_8u(struct location *where, i32 thread);
void GOMP_ordered_start(void);
void GOMP_ordered_end(void);
int omp_get_active_level(void);
int omp_get_level(void);
int omp_get_max_active_levels(void);
int omp_get_num_threads(void);
int omp_get_thread_limit(void);
void omp_set_max_active_levels(int levels);

static _Thread_local struct region *current_region;
/* One more than the nesting level of the worksharing loop that this thread is in, or 0. */
static _Thread_local int loop_level;

/* Regions */

/* A region starts with an initial thread. If the launching thread belongs to one of the host's
 * teams, it leaves, or the region's loops and barriers would bind to that team. The undeferred task
 * gives the region settings of its own, such as the thread limit. */
ENTRY i32 __kmpc_target_init(const struct kernel *kernel, void *launch)
{
    enum { TIED = 1, RUN_USER_CODE = -1 };
    struct location *where = kernel->where;
    i32 thread = __kmpc_global_thread_num(where);
    int in_host_team = omp_get_level() > 0;
    (void)launch;
    if (in_host_team)
        __kmpc_serialized_parallel(where, thread);

    struct region *region = __kmpc_omp_task_alloc(where, thread, TIED, sizeof *region, 0, 0);
    region->where = where;
    region->outer = current_region;
    region->left_host_team = in_host_team;
    region->outer_loop_level = loop_level;
    current_region = region;
    loop_level = 0;
    __kmpc_omp_task_begin_if0(where, thread, region);

    if (omp_get_max_active_levels() <= omp_get_active_level() && omp_get_active_level() > 0)
        omp_set_max_active_levels(omp_get_active_level() + 1);
    int limit = omp_get_thread_limit();
    if (limit <= 0 || kernel->max_threads < limit)
        __kmpc_set_thread_limit(where, thread, kernel->max_threads);
    return RUN_USER_CODE;
}

ENTRY void __kmpc_target_deinit(void)
{
    struct region *region = current_region;
    struct location *where = region->where;
    int left_host_team = region->left_host_team;
    i32 thread = __kmpc_global_thread_num(where);
    current_region = region->outer;
    loop_level = region->outer_loop_level;
    __kmpc_omp_task_complete_if0(where, thread, region);
    if (left_host_team)
        __kmpc_end_serialized_parallel(where, thread);
}

/* libomp's answers for the host. */
ENTRY int omp_is_initial_device(void)
{
    return 0;
}

/* The compiler gathers what a body shares into one argument, and gives proc_bind to libomp. */
ENTRY void __kmpc_parallel_60(struct location *where, i32 thread, i32 condition, i32 thread_count,
                              i32 binding, thread_body *body, void *wrapper, void **arguments,
                              i64 argument_count, i32 strict)
{
    (void)binding, (void)wrapper, (void)strict;
    if (!condition || thread_count > 0)
        __kmpc_push_num_threads(where, thread, condition ? thread_count : 1);
    __kmpc_fork_call(where, 1, body, argument_count ? arguments[0] : 0);
}

/* Loops
 *
 * The compiler has collapsed the nest, and numbered its iterations from 0 whatever the bounds and
 * steps. The threads take chunks of them in turn; by default, one chunk each. */

struct chunks {
    struct location *where;
    enum schedule schedule;
    u64 trips, size;
    u64 next, end; /* the iterations of this thread's current chunk */
    i32 thread;
    int outer_level;
};

static u64 divide_up(u64 dividend, u64 divisor)
{
    return dividend / divisor + (dividend % divisor != 0);
}

static struct chunks deal_chunks(struct location *where, enum schedule schedule, u64 trips,
                                 u64 size)
{
    if (!size)
        size = divide_up(trips, (u64)omp_get_num_threads());
    i32 thread = __kmpc_global_thread_num(where);
    struct chunks chunks = {where, schedule, trips, size, 0, 0, thread, loop_level};
    /* Counting chunks from 1 lets there be none. */
    __kmpc_dispatch_init_8u(where, thread, schedule, 1, trips ? divide_up(trips, size) : 0, 1, 1);
    loop_level = omp_get_level() + 1;
    return chunks;
}

static int take_chunk(struct chunks *chunks)
{
    u64 number, last;
    i32 is_last;
    i64 step;
    if (chunks->end && chunks->schedule == ORDERED_STATIC_CHUNKED)
        __kmpc_dispatch_fini_8u(chunks->where, chunks->thread);
    if (!__kmpc_dispatch_next_8u(chunks->where, chunks->thread, &is_last, &number, &last, &step)) {
        loop_level = chunks->outer_level;
        return 0;
    }
    /* A lone thread is given all the chunks at once. */
    u64 before_last = (last - 1) * chunks->size, rest = chunks->trips - before_last;
    chunks->next = (number - 1) * chunks->size;
    chunks->end = before_last + (rest < chunks->size ? rest : chunks->size);
    return 1;
}

/* The calls do not say whether a loop is `ordered`, so to libomp each is an ordered loop over its
 * chunks. An ordered block waits for its chunk's turn, which lasts until the chunk ends. Clang's
 * code in the same image gets libomp's own functions, through their GNU names. */
ENTRY void __kmpc_ordered(struct location *where, i32 thread)
{
    (void)where, (void)thread;
    GOMP_ordered_start();
}

ENTRY void __kmpc_end_ordered(struct location *where, i32 thread)
{
    (void)where, (void)thread;
    if (loop_level != omp_get_level() + 1)
        GOMP_ordered_end();
}

#define RUN_CHUNKS(type, schedule)                                                                 \
    for (struct chunks mine = deal_chunks(where, schedule, (u64)trips, (u64)chunk);                \
         take_chunk(&mine);)                                                                       \
        for (u64 i = mine.next, end = mine.end; i < end; i++)                                      \
    body((type)i, shared)

/* Nor do the calls say `nowait`, and the compiler emits no barrier after a loop, so it is here.
 * `one_each` promises a thread for every iteration, which a CPU cannot keep. */
#define DEFINE_LOOPS(suffix, type)                                                                 \
    ENTRY void __kmpc_for_static_loop_##suffix(struct location *where, void (*body)(type, void *), \
                                               void *shared, type trips, type thread_count,        \
                                               type chunk, i8 one_each)                            \
    {                                                                                              \
        (void)thread_count, (void)one_each;                                                        \
        RUN_CHUNKS(type, ORDERED_STATIC_CHUNKED);                                                  \
        __kmpc_barrier(where, __kmpc_global_thread_num(where));                                    \
    }                                                                                              \
                                                                                                   \
    ENTRY void __kmpc_distribute_for_static_loop_##suffix(                                         \
        struct location *where, void (*body)(type, void *), void *shared, type trips,              \
        type thread_count, type team_chunk, type chunk, i8 one_each)                               \
    {                                                                                              \
        (void)thread_count, (void)team_chunk, (void)one_each;                                      \
        RUN_CHUNKS(type, STATIC_CHUNKED);                                                          \
    }                                                                                              \
                                                                                                   \
    ENTRY void __kmpc_distribute_static_loop_##suffix(struct location *where,                      \
                                                      void (*body)(type, void *), void *shared,    \
                                                      type trips, type team_chunk, i8 one_each)    \
    {                                                                                              \
        (void)where, (void)team_chunk, (void)one_each;                                             \
        for (type i = 0; i < trips; i++)                                                           \
            body(i, shared);                                                                       \
    }

DEFINE_LOOPS(4, i32)
DEFINE_LOOPS(4u, u32)
DEFINE_LOOPS(8, i64)
DEFINE_LOOPS(8u, u64)
