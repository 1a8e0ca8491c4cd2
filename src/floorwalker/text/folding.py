"""Remove the differences that shoppers do not mean: case, accents, width and typography."""

import html
import re
import unicodedata

# What Unicode's compatibility decomposition leaves alone or gets wrong: it reads "1½" as "11⁄2".
_REPLACEMENTS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "×": " x ", "™": " ", "®": " ", "©": " "}
    | dict.fromkeys("‘’′´", "'")
    | dict.fromkeys("“”″", '"')
    | dict.fromkeys("‐‑‒–—−", "-")
    | dict.fromkeys("\u00ad\u200b\ufeff", "")
    | {sign: " " + unicodedata.normalize("NFKD", sign).replace("⁄", "/") for sign in "¼½¾⅓⅔⅛⅜⅝⅞"}
)
# Only Latin and Greek letters lose their marks. In other scripts a mark makes another letter.
_ACCENTS = re.compile(r"(?<=[a-zα-ω])[\u0300-\u036f]+")
_ENTITY = re.compile(r"&#?\w+;")


def fold(text: str) -> str:
    """`Große Kühlbox` becomes `grosse kuhlbox`."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text.casefold().translate(_REPLACEMENTS)).casefold()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed))


def normalise(query: str) -> str:
    """The folded query with single spaces: the form in which queries are cached and compared."""
    return " ".join(fold(query).split())
