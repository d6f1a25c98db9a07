"""The check that scripts/lint makes of the tree's includes can fail."""

import subprocess

import pytest

from harness import ROOT

SOUND = {
    "lib/base/log.h": "",
    "daemon/jobs/job.h": '#include "base/log.h"',
    "daemon/jobs/job.c": '#include "jobs/job.h"',
    "daemon/jobs/queue.h": '#include "jobs/job.h"',
    "daemon/net/router.h": '#include "jobs/queue.h"',
}


@pytest.mark.parametrize("added, complaint", [
    ({}, ""),
    ({"daemon/store/store.c": '#include "net/router.h"'}, "not in a layer below daemon/store"),
    ({"worker/host.c": '#include "../daemon/jobs/job.h"'}, "not in a layer below worker"),
    ({"daemon/jobs/job.c": '#include "jobs/queue.h"'}, "a circle of includes: daemon/jobs/"),
])
def test_an_include_that_points_up_or_closes_a_circle_is_named(tmp_path, added, complaint):
    for name, text in (SOUND | added).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    done = subprocess.run([ROOT / "scripts" / "check_includes.py", tmp_path],
                          capture_output=True, text=True)
    assert done.returncode == bool(complaint) and complaint in done.stderr
