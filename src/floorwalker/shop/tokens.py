"""Tokens by which a shop's back end vouches for a customer. They are JWTs, so any language can make one."""

import time
from collections.abc import Iterable
from contextlib import suppress

import jwt

ALGORITHM = "HS256"
CLOCK_SKEW = 60  # seconds, between the back end and this server


def sign(key: str, user: str, hours: float) -> str:
    return jwt.encode({"sub": user, "exp": int(time.time() + 3600 * hours)}, jwt.Key.load(key, ALGORITHM), ALGORITHM)


def verify(keys: Iterable[str], token: bytes) -> str | None:
    """The customer, if one of the keys signed the token and it has not expired."""
    for key in keys:
        with suppress(jwt.InvalidTokenError):
            claims = jwt.decode(
                token, jwt.Key.load(key, ALGORITHM), [ALGORITHM], {"require": ["sub", "exp"]}, leeway=CLOCK_SKEW
            )
            return claims["sub"] or None
    return None
