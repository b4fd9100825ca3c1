"""Run as a program: kills a writer after each change that it makes to the folder, in turn.

Each attempt starts from a copy of `before`, and leaves its folder in `after`.
"""

import itertools
import os
import shutil
import signal
import sys
from pathlib import Path

import retold

CHANGES = {
    "add": lambda index: index.add({"new": "fresh words " * 9, "0": "replaced"}, replace=True),
    "remove": lambda index: index.remove("0", "5"),
    "rebuild": lambda index: index.rebuild(),
}


def state_of(folder):
    entries = os.scandir(folder) if folder.exists() else []
    return sorted((entry.name, entry.stat().st_size, entry.stat().st_mtime_ns) for entry in entries)


def die_at(step, folder):
    states = [state_of(folder)]

    def trace(frame, event, argument):
        if "retold/index/" not in frame.f_code.co_filename:
            return None
        if (state := state_of(folder)) != states[-1]:
            states.append(state)
        if len(states) > step:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

    sys.settrace(trace)


def main(change, before, after):
    retold.Index(after.with_name("warm")).add("the kernels are loaded once")
    for step in itertools.count(1):
        folder = after / f"{step:03}"
        if before.exists():
            shutil.copytree(before, folder)
        if not os.fork():
            die_at(step, folder)
            CHANGES[change](retold.Index(folder, threads=1))
            os._exit(0)
        if (status := os.waitstatus_to_exitcode(os.wait()[1])) != -signal.SIGKILL:
            sys.exit(status)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
