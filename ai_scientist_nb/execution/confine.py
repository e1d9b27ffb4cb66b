"""The first program in a sandbox: it gives up its own rights, then becomes the command that follows."""

import ctypes
import errno
import json
import os
import resource
import signal
import socket
import sys
from pathlib import Path
from typing import Any

# Landlock governs file contents and TCP. These are the ways out that it leaves open.
REFUSED_CALLS = (
    *("connect", "io_uring_setup", "setsid", "setpgid", "keyctl", "add_key", "request_key"),
    *("chmod", "fchmodat", "fchmodat2", "chown", "lchown", "fchownat", "setxattr", "lsetxattr", "truncate"),
)
ALWAYS_READABLE = ("/proc/self", "/proc/stat", "/proc/cpuinfo", "/proc/meminfo", "/dev/urandom")
LARGEST_FILE = 2 * 1024**3
THREADS_PER_PROCESS = 16
PR_SET_PDEATHSIG = 1


def _restrict_files(readable: list[str], writable: list[str], devices: list[str]) -> None:
    from py_landlock import AccessFs, Landlock

    read = AccessFs.READ_FILE | AccessFs.EXECUTE
    write = AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE
    manage = AccessFs.READ_DIR | AccessFs.MAKE_REG | AccessFs.MAKE_DIR | AccessFs.MAKE_SOCK | AccessFs.REFER
    manage |= AccessFs.REMOVE_FILE | AccessFs.REMOVE_DIR
    rules = Landlock(strict=False)
    for paths, on_files, on_folders in (
        (devices, write | AccessFs.IOCTL_DEV, AccessFs.READ_DIR),
        # A GPU's driver reads its settings here, and names its threads.
        (["/proc/driver", "/proc/devices", "/proc/sys/vm"] if devices else [], read, AccessFs.READ_DIR),
        (["/proc/self/task"] if devices else [], write, AccessFs.READ_DIR),
        ([*readable, *ALWAYS_READABLE], read, AccessFs.READ_DIR),
        ([*writable, "/dev/null"], write, manage),
    ):
        for path in filter(Path.exists, map(Path, paths)):
            rules.add_path_rule(path, access=on_files | on_folders if path.is_dir() else on_files)
    rules.apply()


def _system_call_filter() -> Any:
    import pyseccomp as seccomp

    rules, refuse = seccomp.SyscallFilter(seccomp.ALLOW), seccomp.ERRNO(errno.EPERM)
    for name in REFUSED_CALLS:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) > 0:
            rules.add_rule(refuse, name)
    # ZeroMQ aborts on any other refusal when it lists the network interfaces.
    refuse = seccomp.ERRNO(errno.EOPNOTSUPP)
    rules.add_rule(refuse, "socket", seccomp.Arg(0, seccomp.NE, socket.AF_UNIX))
    for call in ("socket", "socketpair"):  # A datagram needs no connection.
        for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
            rules.add_rule(refuse, call, seccomp.Arg(1, seccomp.MASKED_EQ, 0xF, kind))
    return rules


def _main() -> None:
    orders, command = json.loads(sys.argv[1]), sys.argv[2:]
    limits = {resource.RLIMIT_FSIZE: LARGEST_FILE}
    if orders["memory"]:
        limits[resource.RLIMIT_DATA] = orders["memory"]
    if job := orders["job"]:
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        # This limit counts all of the user's threads, so it only slows a runaway until the watcher sees it.
        threads = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
        limits[resource.RLIMIT_NPROC] = 2 * threads + THREADS_PER_PROCESS * job["processes"]
        limits[resource.RLIMIT_FSIZE] = job["file_bytes"]
    if orders["landlock"]:
        calls = _system_call_filter()
        _restrict_files(orders["readable"], orders["writable"], orders["devices"])
        calls.load()
    for limit, most in limits.items():
        already = resource.getrlimit(limit)[1]
        resource.setrlimit(limit, (most if already == resource.RLIM_INFINITY else min(most, already),) * 2)
    os.execv(command[0], command)


if __name__ == "__main__":
    _main()
