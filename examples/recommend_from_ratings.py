"""MERR_SVD++ alone: recommend from ratings and clicks, with no catalog. The shop is simulated."""

from floorwalker import MerrSvdpp
from floorwalker.simulation import SimulatedShop

events = SimulatedShop(products=300, shoppers=200).events(searches=2000).drop_nulls("user")
ratings = events.filter(event="rating").select("user", "item", "rating", "time")
clicks = events.filter(event="click").select("user", "item", "time")
model = MerrSvdpp().fit(ratings, clicks)

user, item = ratings.row(0)[:2]
print(f"For {user}:", *(scored.item for scored in model.recommend(user, limit=3)))
print(f"Like {item}:", *(scored.item for scored in model.similar_items(item, limit=3)))
# A newcomer's actions count at once, with no training.
print(f"After {item}:", *(scored.item for scored in model.recommend(None, recent=[item], limit=3)))
