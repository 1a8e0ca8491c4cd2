"""The little that we need to know of each language, besides its stemmer."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Grammar:
    links: str = ""  # words that a product need not have in order to match
    prepositions: str = ""  # links after which a title stops saying what the product is: "case for phones"
    head_first: bool = False  # "lampe de bureau" is a lamp, as is "desk lamp"
    elision: str = ""  # a pattern for what is dropped from the front of a word: "l'huile"
    irregular: dict[str, str] = field(default_factory=dict)  # forms that the stemmer does not relate


_ENGLISH_PLURALS = {
    "children": "child",
    "feet": "foot",
    "halves": "half",
    "knives": "knife",
    "leaves": "leaf",
    "loaves": "loaf",
    "mice": "mouse",
    "scarves": "scarf",
    "shelves": "shelf",
    "teeth": "tooth",
    "woman": "women",
}
_ENGLISH_ABBREVIATIONS = {"cu": "cubic", "sq": "square", "dia": "diameter", "fl": "fluid", "pkg": "package"}
_ENGLISH_NUMBERS = {
    name: str(number)
    for number, name in enumerate(["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 1)
}

GRAMMARS = {
    "english": Grammar(
        "a an and at by of on or the to x",
        "for in with",
        irregular=_ENGLISH_PLURALS | _ENGLISH_ABBREVIATIONS | _ENGLISH_NUMBERS,
    ),
    "german": Grammar("das der die ein eine oder und von x zu", "aus fur in mit"),
    "dutch": Grammar("de een en het of van x", "in met voor"),
    "french": Grammar("a au aux de des du et la le les ou un une x", "avec en pour", True, "(?:qu|[cdjlmnst])'"),
    "spanish": Grammar("de del el la las los o un una x y", "con en para", True),
    "italian": Grammar("a da del della di e il la le o un una x", "con in per", True, "(?:all|dell|un|[dl])'"),
    "portuguese": Grammar("a da das de do dos e o os ou um uma x", "com em para", True),
}
