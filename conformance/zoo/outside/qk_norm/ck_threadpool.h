// A pool that claims four threads, so that qk_norm.c takes its parallel path. The chunks run one
// after another, last first, which shows any that depends on the order.
#pragma once

typedef struct {
  int threads;
} ck_threadpool_t;

static inline ck_threadpool_t* ck_threadpool_global(void) {
  static ck_threadpool_t pool = {4};
  return &pool;
}

static inline int ck_threadpool_n_threads(const ck_threadpool_t* pool) { return pool->threads; }
static inline int ck_threadpool_thread_id(const ck_threadpool_t* pool) { return 0; }

static inline void ck_threadpool_parallel_for_n(ck_threadpool_t* pool, int threads, int begin,
                                                int end, int grain, void (*work)(int, int, void*),
                                                void* context) {
  for (; end > begin; end -= grain) work(end - grain > begin ? end - grain : begin, end, context);
}
