/* A statement's parameter, or a column of a row. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef enum { SQL_NUMBER, SQL_REAL, SQL_TEXT, SQL_BYTES } sql_type;

/* A column's data always ends with a NUL, and is never NULL. */
typedef struct sql_value {
    sql_type type;
    bool is_null;
    union {
        int64_t number;
        double real;
    };
    const char *data;
    size_t size;
} sql_value;

enum { SQL_MAX_COLUMNS = 24, SQL_MAX_PARAMETERS = 256 };

static inline sql_value sql_number(int64_t number)
{
    return (sql_value){SQL_NUMBER, .number = number};
}

/* These give SQL's NULL for NaN, and for a NULL pointer. */
static inline sql_value sql_real(double real)
{
    return (sql_value){SQL_REAL, isnan(real), .real = real};
}

static inline sql_value sql_text(const char *text)
{
    return (sql_value){SQL_TEXT, !text, .data = text, .size = text ? strlen(text) : 0};
}

static inline sql_value sql_bytes(const void *data, size_t size)
{
    return (sql_value){SQL_BYTES, !data, .data = data, .size = size};
}

/* It must not run statements. The columns live until it returns. */
typedef void row_reader(void *context, const sql_value *columns);
