/* The runs of `compare`, for a spreadsheet. */
#pragma once

#include "subject.h"

#include <stdio.h>

void csv_start(FILE *file);
void csv_add(FILE *file, const subject *job, const puzzled_client_reply *reply);
