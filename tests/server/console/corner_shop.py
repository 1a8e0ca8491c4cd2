"""A small shop with planted answers, some of whose text is hostile."""

from shops import Log

HOSTILE = '<img src=x onerror="throw 1"><script>throw 2</script>'
FORMULA = "=cmd|' /C calc'!A0"
ODD_ID = '"><i id=odd>/../?#'
CDN = "https://cdn.shop.test"


def product(id_, title, brand, category, price, **more):
    return {"id": id_, "title": title, "brand": brand, "category": category, "price": price} | more


CATALOG = [
    product("k1", "Steel Kettle", "Arden", "Kitchen > Kettles", 30, image=f"{CDN}/k1.svg", url="https://shop.test/k1"),
    product("k2", "Glass Kettle", "Birch", "Kitchen > Kettles", 45, image=f"{CDN}/k2.svg"),
    product("k3", "🫖 Copper Kettle", "Cole", "Kitchen > Kettles", 80),
    product("s1", "Velvet Sofa", "Arden", "Home > Sofas", 700),
    product("l1", "Desk Lamp", "Birch", "Home > Lamps", 25, image="/v1/admin/rules"),
    product(
        ODD_ID, f"Lamp {HOSTILE}", HOSTILE, "Home > Lamps", 5,
        description=HOSTILE, image="javascript:throw 3", url="javascript:throw 4",
    ),
]  # fmt: skip

EVENTS = Log()
for number in range(6):
    EVENTS.choose(f"u{number}", "kettle", "k1")
    EVENTS.add(f"u{number}", "purchase", "k1", price=30, quantity=1)
for number in range(2):
    EVENTS.choose(f"u{number}", "ketle", "k2")
for _ in range(30):
    EVENTS.add("copper-fan", "view", "k3")
EVENTS.add("copper-fan", "purchase", "k3", price=80, quantity=1)
EVENTS.choose(HOSTILE, HOSTILE, ODD_ID)
EVENTS.add("u1", "search", query=FORMULA, search_id="formula")
