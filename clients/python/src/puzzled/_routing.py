"""Chooses the endpoint for a task."""

from ._endpoint import Endpoint
from ._errors import Error, Unauthorized, Unreachable
from ._task import Task


def route(task: Task, endpoints: list[Endpoint], reserved: set[Endpoint],
          now: float) -> Endpoint | Error | None:
    """Gives the endpoint, or the reason why there will be none, or None if the task must wait.

    Call it for the waiting tasks in their order, with one set of `reserved` endpoints. A job that
    waits for room adds to the set, and the jobs behind it keep out.
    """
    if task.only_at:
        endpoints = [task.only_at]
    able = [each for each in endpoints if each.limits and not task.objection(each)]
    choices = able if task.store is None else _with_store(task.store, able, now)
    if not choices:
        absent = [each for each in endpoints if not each.limits]
        if not all(each.is_hopeless(task.waiting_since, task.deadline, now) for each in absent):
            return None
        if absent and (able or len(absent) == len(endpoints)):
            return _why_unreachable(absent)
        if not able:
            return next(task.objection(each) for each in endpoints if each.limits)
        # No daemon is known to have the store. The one that is asked will say what is wrong.
        choices = [each for each in able if not each.store_id] or able
    if len(able) < len(endpoints) and any(each.is_settling(now) for each in endpoints):
        return None
    if task.is_job and (reserved or task.was_busy):
        choices = _with_room(task, choices, reserved)
    if len(choices) < 2:
        return choices[0] if choices else None
    return min(choices, key=lambda each: (each.renew or each.avoid_until > now,
                                          each is task.last_endpoint, len(each.in_flight),
                                          each.last_used))


def _with_store(store: str, endpoints: list[Endpoint], now: float) -> list[Endpoint]:
    found = [each for each in endpoints
             if each.store_id and (not store or store.startswith(each.store_id))]
    if not found:
        for each in endpoints:
            each.greet(now)  # it may have reached its store since
    return found


def _with_room(task: Task, endpoints: list[Endpoint], reserved: set[Endpoint]) -> list[Endpoint]:
    """A large job gets in only when few of its client's other jobs are at the daemon.

    So after a BUSY it waits for those to end, and keeps newer ones out. That starts only once it is
    the oldest, since one long job ahead of it would otherwise stop the whole client.
    """
    free = [each for each in endpoints if each not in reserved]
    if not task.was_busy:
        return free
    roomy = [each for each in free
             if each.has_request_before(task.id) or not each.is_crowded(len(task.frame()))]
    if free and not roomy:
        reserved.add(min(free, key=lambda each: each is not task.last_endpoint))
    return roomy


def _why_unreachable(endpoints: list[Endpoint]) -> Error:
    failures = [endpoint.failure for endpoint in endpoints]
    refused = any(isinstance(failure, Unauthorized) for failure in failures)
    return (Unauthorized if refused else Unreachable)("; ".join(map(str, failures)))
