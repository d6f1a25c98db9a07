#include "base/alloc.h"
#include "base/amount.h"
#include "base/error_text.h"
#include "base/loop.h"
#include "base/table.h"
#include "base/timers.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <unistd.h>

enum { COUNT = 500 };

typedef struct alarm_clock {
    timer timer;
    nanos due; /* or NEVER */
} alarm_clock;

static nanos last_fired;

static void on_alarm(timer *fired)
{
    alarm_clock *self = OWNER(fired, alarm_clock, timer);
    cr_assert(self->due != NEVER && self->due >= last_fired);
    last_fired = self->due;
    self->due = NEVER;
}

Test(timers, fire_in_order_however_they_were_moved_and_cancelled)
{
    static alarm_clock alarms[COUNT];
    timers all = {0};
    unsigned seed = 1;
    for (int i = 0; i < COUNT; i++)
        alarms[i] = (alarm_clock){{on_alarm}, NEVER};
    for (int step = 0; step < 20 * COUNT; step++) {
        alarm_clock *chosen = &alarms[rand_r(&seed) % COUNT];
        chosen->due = rand_r(&seed) % 4 ? rand_r(&seed) % 1000 : NEVER;
        if (chosen->due == NEVER)
            timers_cancel(&all, &chosen->timer);
        else
            timers_set(&all, &chosen->timer, chosen->due);
    }
    timers_advance(&all, 500);
    for (int i = 0; i < COUNT; i++)
        cr_assert_gt(alarms[i].due, 500);
    cr_assert(last_fired <= 500 && timers_next(&all) > 500 && timers_next(&all) < 1000);
    timers_release(&all);
}

Test(loop, a_dropped_source_does_not_lead_to_the_next_owner_of_its_number)
{
    loop events;
    source dropped;
    int ends[2];
    cr_assert(loop_open(&events) && pipe(ends) == 0);
    cr_assert(loop_watch(&events, &dropped, ends[1], NULL));
    loop_drop(&events, &dropped);
    cr_assert_eq(dup2(events.epoll_fd, ends[1]), ends[1]);
    cr_assert_eq(dup(dropped.fd), -1);
    loop_close(&events);
}

Test(table, finds_every_link_with_a_hash_as_it_grows)
{
    static table_link links[COUNT];
    table all = {0};
    for (int i = 0; i < COUNT; i++)
        table_add(&all, &links[i], table_hash(i % 100, "key", 3));
    for (int i = 0; i < 100; i++)
        table_remove(&all, &links[i]);

    for (int key = 0; key < 100; key++) {
        int found = 0;
        for (table_link *link = table_find(&all, table_hash(key, "key", 3)); link;
             link = table_find_next(link), found++)
            cr_assert((link - links) % 100 == key && link - links >= 100);
        cr_assert_eq(found, 4);
    }
    table_release(&all);
}

PRINTF_LIKE(2) static void set_through_va_list(error_text *self, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    error_text_vset(self, format, args);
    va_end(args);
}

Test(error_text, is_cut_between_characters)
{
    for (int ascii = ERROR_TEXT_SIZE - 6; ascii < ERROR_TEXT_SIZE; ascii++) {
        char whole[2 * ERROR_TEXT_SIZE];
        snprintf(whole, sizeof whole, "%*s🧩🧩", ascii, "");
        error_text printed, copied;
        error_text_set(&printed, "%*s🧩🧩", ascii, "");
        set_through_va_list(&copied, "%s", whole);
        cr_assert_eq(strlen(printed.chars),
                     (size_t)(ascii + (ascii + 4 < ERROR_TEXT_SIZE ? 4 : 0)));
        cr_assert_str_eq(copied.chars, printed.chars);
    }
}

Test(amount, reads_units_and_refuses_the_rest)
{
    uint64_t bytes;
    nanos span;
    cr_assert(parse_bytes("64M", &bytes) && bytes == 64 << 20);
    cr_assert(parse_bytes("1.5KiB", &bytes) && bytes == 1536);
    cr_assert(parse_seconds("0.25", &span) && span == 250 * MILLISECOND);
    cr_assert(parse_seconds("30ms", &span) && span == 30 * MILLISECOND);

    const char *const bad[] = {"",    "-1",  " 1",  "1e3", "0x10",
                               "inf", "nan", "1MB", "1,5", "99999999999999"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        cr_assert_not(parse_bytes(bad[i], &bytes) || parse_seconds(bad[i], &span), "%s", bad[i]);
}
