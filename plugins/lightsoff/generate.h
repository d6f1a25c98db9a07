#pragma once

#include <puzzled/plugin.h>

#include "workspace.h"

puzzled_outcome generate_job(const puzzled_job *job, workspace *memory);
