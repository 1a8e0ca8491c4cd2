"""ROSE alone: map misspelt queries to those whose results you have already worked out."""

from floorwalker import RobustCache

results = {"running shoes": ["p1", "p2"], "iphone 12 case": ["p3"], "garden hose": ["p4"]}
cache = RobustCache.build(results, payloads=results.values())

for typed in "runing shoos", "gardenhose", "iphone 13 case":
    if match := cache.lookup(typed):
        print(f"{typed}: {match.query} {match.payload}")
    else:  # a number is never changed, so this one is for your engine
        print(f"{typed}: not cached")
