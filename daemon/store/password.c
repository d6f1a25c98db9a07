#include "store/password.h"

#include "base/alloc.h"

#include <libpq-fe.h>
#include <sys/prctl.h>
#include <unistd.h>

#define VARIABLE "PGPASSWORD"

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool has_value(const PQconninfoOption *options, const char *keyword, const char *part)
{
    for (; options->keyword; options++)
        if (strcmp(options->keyword, keyword) == 0)
            return options->val && strstr(options->val, part);
    return false;
}

/* An '@' or '/' in a password makes libpq take the rest of it for the host or the database, and
 * name that in its errors. */
static bool check_url(const char *url, bool *has_password, error_text *why)
{
    if (!starts_with(url, "postgresql://") && !starts_with(url, "postgres://"))
        return refuse(why, "expected postgresql://USER@HOST/DATABASE; for SQLite, leave it out and "
                           "give --state");
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    bool is_sound = options && !has_value(options, "host", "@") &&
                    !has_value(options, "port", "@") && !has_value(options, "dbname", "@");
    *has_password =
        options && (has_value(options, "password", "") || has_value(options, "sslpassword", ""));
    PQconninfoFree(options);
    return is_sound || refuse(why, "the URL is malformed or has an unknown parameter; in a "
                                   "password, write @ as %%40, / as %%2F and %% as %%25");
}

/* /proc shows the strings where the kernel put them, whatever unsetenv does to the list. */
static void wipe_variables(const char *secret_url)
{
    char **kept = environ;
    for (char **each = environ; *each; each++) {
        if (starts_with(*each, VARIABLE "=") || (secret_url && strstr(*each, secret_url)))
            explicit_bzero(*each, strlen(*each));
        else
            *kept++ = *each;
    }
    *kept = NULL;
}

static void wipe_arguments(char **argv, const char *secret_url)
{
    for (; *argv; argv++) {
        char *found = strstr(*argv, secret_url);
        if (found) {
            char *rest = strchr(found, ':') + strlen("://");
            memset(rest, '*', strlen(rest));
        }
    }
}

bool password_hide(store_config *settings, char **argv, error_text *why)
{
    bool is_in_url = false;
    if (!check_url(settings->url, &is_in_url, why))
        return false;
    const char *given = getenv(VARIABLE);
    settings->password = given ? must(strdup(given)) : NULL;
    wipe_variables(is_in_url ? settings->url : NULL);
    if (is_in_url)
        wipe_arguments(argv, settings->url);
    /* Otherwise any process of this user could read the daemon's memory. */
    if (is_in_url || settings->password)
        prctl(PR_SET_DUMPABLE, 0);
    return true;
}
