"""On the path of every Python process in the Ray tests: it refuses, and notes, any attempt to reach beyond loopback."""

import os
import sys

_OURS = {None, "", "localhost", "127.0.0.1", "::1", os.uname().nodename}


def _guard(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host not in _OURS:
        with open(os.environ["REFUSED_HOSTS"], "a") as file:  # noqa: PTH123
            print(host, *sys.argv[:1], file=file)
        raise OSError(f"{host} is not loopback")


sys.addaudithook(_guard)
