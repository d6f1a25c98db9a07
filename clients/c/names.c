/* The names of the library's enum values. */
#include <puzzled/client.h>

const char *puzzled_client_status_name(puzzled_client_status status)
{
    static const struct {
        puzzled_client_status status;
        const char *name;
    } names[] = {
        {PUZZLED_STATUS_OK, "ok"},
        {PUZZLED_STATUS_UNSOLVABLE, "unsolvable"},
        {PUZZLED_STATUS_WRONG_ANSWER, "wrong_answer"},
        {PUZZLED_STATUS_INVALID_INPUT, "invalid_input"},
        {PUZZLED_STATUS_BAD_REQUEST, "bad_request"},
        {PUZZLED_STATUS_UNKNOWN_PLUGIN, "unknown_plugin"},
        {PUZZLED_STATUS_UNSUPPORTED, "unsupported"},
        {PUZZLED_STATUS_TOO_LARGE, "too_large"},
        {PUZZLED_STATUS_UNAUTHORIZED, "unauthorized"},
        {PUZZLED_STATUS_BUSY, "busy"},
        {PUZZLED_STATUS_SHUTTING_DOWN, "shutting_down"},
        {PUZZLED_STATUS_GAVE_UP, "gave_up"},
        {PUZZLED_STATUS_TIMEOUT, "timeout"},
        {PUZZLED_STATUS_CANCELLED, "cancelled"},
        {PUZZLED_STATUS_OUT_OF_MEMORY, "out_of_memory"},
        {PUZZLED_STATUS_PLUGIN_FAILED, "plugin_failed"},
        {PUZZLED_STATUS_INTERNAL, "internal"},
        {PUZZLED_STATUS_UNFINISHED, "unfinished"},
        {PUZZLED_STATUS_UNKNOWN_TICKET, "unknown_ticket"},
        {PUZZLED_STATUS_UNREACHABLE, "unreachable"},
        {PUZZLED_STATUS_LOST, "lost"},
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (names[i].status == status)
            return names[i].name;
    return "unknown";
}

const char *puzzled_client_stop_reason_name(puzzled_client_stop_reason reason)
{
    static const char *const names[] = {
        [PUZZLED_STOP_REASON_NONE] = "",
        [PUZZLED_STOP_REASON_DEADLINE] = "deadline",
        [PUZZLED_STOP_REASON_RUN_TIMEOUT] = "run_timeout",
        [PUZZLED_STOP_REASON_CANCEL] = "cancel",
        [PUZZLED_STOP_REASON_SHUTDOWN] = "shutdown",
        [PUZZLED_STOP_REASON_FAILURE] = "failure",
        [PUZZLED_STOP_REASON_RULE] = "rule",
    };
    return (unsigned)reason < sizeof names / sizeof *names ? names[reason] : "unknown";
}
