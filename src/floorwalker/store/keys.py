"""The keys that the HTTP server asks for."""

import os
import re
import secrets
from pathlib import Path

import msgspec
from filelock import FileLock

from floorwalker.data.errors import InputError, ShopError


class Keys(msgspec.Struct, frozen=True):
    search: str  # public: it goes into the storefront's pages
    admin: str  # secret: for the shop's own back end


def read_keys(folder: Path) -> Keys:
    """From the environment or else from `keys.json`, which is made on first use and only its owner can read."""
    given = {name: key for name in Keys.__struct_fields__ if (key := os.environ.get(f"FLOORWALKER_{name.upper()}_KEY"))}
    keys = Keys(**given) if len(given) == 2 else msgspec.structs.replace(_stored_keys(folder / "keys.json"), **given)
    if not all(re.fullmatch(r"[!-~]+", key) for key in (keys.search, keys.admin)):
        raise InputError("A key must be ASCII letters, digits and punctuation, with no spaces, and not be empty")
    if keys.search == keys.admin:
        raise InputError("The search key is public, so the admin key must differ from it")
    return keys


def _stored_keys(path: Path) -> Keys:
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            unfinished = path.with_suffix(".new")
            unfinished.touch(0o600)
            unfinished.write_bytes(msgspec.json.encode(Keys(secrets.token_hex(16), secrets.token_hex(24))))
            unfinished.replace(path)
    try:
        return msgspec.json.decode(path.read_bytes(), type=Keys)
    except (OSError, msgspec.DecodeError) as error:
        raise ShopError(f"{path}: {error}. Mend it, or remove it to have new keys made") from None
