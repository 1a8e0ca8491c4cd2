"""What builds and snapshots report."""

import msgspec


class BuildReport(msgspec.Struct, kw_only=True):
    snapshot: str
    products: int
    events: int
    searches: int
    unattributed: int  # clicks that belong to no known search
    ranker: str
    reason: str  # why that ranker is served
    validation: dict[str, float] = {}  # NDCG@10 on the latest searches and actions
    seconds: float
