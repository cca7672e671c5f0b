"""A lock that a forked child does not inherit."""

import os
from _thread import LockType, allocate_lock


class ProcessLocks(dict[int, LockType]):
    """One for each process: the thread that held the parent's does not exist in the child."""

    def own(self) -> LockType:
        process = os.getpid()
        return self.get(process) or self.setdefault(process, allocate_lock())
