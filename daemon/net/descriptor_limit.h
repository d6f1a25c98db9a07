#pragma once

/* No connection is given a descriptor this high, so a table by descriptor needs no more rows. */
enum { DESCRIPTOR_LIMIT = 1 << 18 };
