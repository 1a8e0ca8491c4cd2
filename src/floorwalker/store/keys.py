"""The keys that the HTTP server asks for."""

import os
import re
import secrets
import time
from pathlib import Path
from typing import get_args

import msgspec
from filelock import FileLock
from msgspec.structs import replace

from floorwalker.data.errors import InputError, ShopError
from floorwalker.data.requests import KeyName
from floorwalker.store.files import write_secret

SHORTEST_TOKEN_KEY = 32  # characters: anyone with a token can try keys against it at leisure


class Retired(msgspec.Struct, frozen=True):
    name: KeyName
    key: str
    until: float  # seconds since 1970


class Keys(msgspec.Struct, frozen=True, omit_defaults=True):
    search: str  # public: it goes into the storefront's pages
    admin: str  # secret: for the shop's own back end
    token: str  # secret: it signs customers' tokens
    retired: tuple[Retired, ...] = ()

    def accepted(self, name: KeyName) -> list[str]:
        return [getattr(self, name), *(old.key for old in self.retired if old.name == name and time.time() < old.until)]


def read_keys(folder: Path) -> Keys:
    """From the environment or else from `keys.json`, which is made on first use and only its owner can read.

    A variable may go on, after spaces, with earlier keys that are still to be accepted.
    """
    given = {name: words for name in get_args(KeyName) if (words := os.environ.get(variable(name), "").split())}
    stored = Keys("", "", "") if len(given) == len(get_args(KeyName)) else _stored(folder / "keys.json")
    retired = [old for old in stored.retired if old.name not in given]
    retired += [Retired(name, key, float("inf")) for name, keys in given.items() for key in keys[1:]]
    keys = replace(stored, **{name: keys[0] for name, keys in given.items()}, retired=tuple(retired))
    accepted = [key for name in get_args(KeyName) for key in set(keys.accepted(name))]
    if not all(re.fullmatch(r"[!-~]+", key) for key in accepted):
        raise InputError("A key must be ASCII letters, digits and punctuation, with no spaces, and not be empty")
    if len(set(accepted)) < len(accepted):
        raise InputError(
            "The search key is public, so the admin key and the token key must differ from it, and from each other"
        )
    if min(map(len, keys.accepted("token"))) < SHORTEST_TOKEN_KEY:
        raise InputError(f"The token key must have at least {SHORTEST_TOKEN_KEY} characters")
    return keys


def rotate_key(folder: Path, name: KeyName, overlap_hours: float) -> Keys:
    """Make a new key. The old one is accepted for so many more hours."""
    if os.environ.get(variable(name)):
        raise InputError(f"The {name} key comes from {variable(name)}. Change it there, and restart")
    path, now = folder / "keys.json", time.time()
    read_keys(folder)
    with FileLock(path.with_suffix(".lock")):
        keys = _read(path)
        # With no overlap, every earlier key of this kind goes: one of them may be the one that leaked.
        retired = [old for old in keys.retired if old.until > now and (overlap_hours or old.name != name)]
        retired += [Retired(name, getattr(keys, name), now + 3600 * overlap_hours)] if overlap_hours else []
        write_secret(path, msgspec.json.encode(replace(keys, **{name: _new_key(name)}, retired=tuple(retired))))
    return read_keys(folder)


def variable(name: KeyName) -> str:
    return f"FLOORWALKER_{name.upper()}_KEY"


def _new_key(name: KeyName) -> str:
    return secrets.token_hex(16 if name == "search" else 24)


def _stored(path: Path) -> Keys:
    if not path.exists():
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                write_secret(path, msgspec.json.encode(Keys(_new_key("search"), _new_key("admin"), _new_key("token"))))
    return _read(path)


def _read(path: Path) -> Keys:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Keys)
    except (OSError, msgspec.DecodeError) as error:
        raise ShopError(f"{path}: {error}. Mend it, or remove it to have new keys made") from None
