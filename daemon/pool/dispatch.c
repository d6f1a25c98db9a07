#include "pool/dispatch.h"

#include "base/alloc.h"
#include "pool/pool.h"

void dispatch(scheduler *deciding)
{
    scheduler_begin_round(deciding);
    for (decision next; scheduler_decide(deciding, &next);) {
        if (next.pause)
            keeper_pause(OWNER(next.pause, keeper, chunk.run));
        if (next.resume)
            keeper_resume(OWNER(next.resume, keeper, chunk.run));
        if (next.start)
            pool_start(OWNER(next.start->queue, pool, queue), next.start);
        if (next.grow)
            pool_grow(OWNER(next.grow, pool, queue), next.workers);
    }
}
