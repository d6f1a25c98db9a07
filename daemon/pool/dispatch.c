#include "pool/dispatch.h"

#include "base/alloc.h"
#include "pool/pool.h"

void dispatch(scheduler *deciding)
{
    scheduler_begin_round(deciding);
    for (decision next; scheduler_decide(deciding, &next);) {
        if (next.pause)
            worker_pause(OWNER(next.pause, worker, chunk.run));
        if (next.resume)
            worker_resume(OWNER(next.resume, worker, chunk.run));
        if (next.start)
            pool_start(OWNER(next.start->queue, pool, queue), next.start);
        if (next.grow)
            pool_grow(OWNER(next.grow, pool, queue), next.workers);
    }
}
