"""NAM alone: learn from a log how likely a shopper is to click and to buy each candidate. The shop is simulated."""

from floorwalker import Nam
from floorwalker.simulation import SimulatedShop

simulated = SimulatedShop(products=300, shoppers=200)
model = Nam().fit(simulated.catalog, simulated.events(searches=1000))

types = simulated.product_types
candidates = {types.filter(product_type=name)["item"][0]: name for name in ("Desk Lamps", "Running Shoes")}
chances = model.explain("desk lamp", list(candidates), user="u17")
for (item, name), click, buy in zip(candidates.items(), chances.click, chances.buy, strict=True):
    print(f"{item} ({name}): click {click:.1%}, buy {buy:.1%}")
