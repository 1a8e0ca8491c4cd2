"""Experiments: two configurations, the split of shoppers between them, and the report that compares them."""

from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from floorwalker.data.clock import wall_clock
from floorwalker.data.errors import NotFound

DOCUMENT = "experiments"  # its name in the change log
DAYS = 14  # whole weeks, since weekends differ

Name = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$(?!\n)", max_length=64)]
ArmName = Literal["control", "treatment"]
Metric = Literal["click_rate", "conversion", "revenue"]
State = Literal["running", "stopped", "complete"]  # a stopped one was cut short
Verdict = Literal["too early", "better", "worse", "mixed", "no clear difference", "unbalanced", "wrong build"]
LABELS: dict[Metric, str] = {"click_rate": "click rate", "conversion": "conversion", "revenue": "revenue per shopper"}


class Arm(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How some shoppers are answered. The flags are those of a search request, and can only turn things off."""

    rewrite: bool = True
    product_type: bool = True
    personalize: bool = True
    snapshot: Name | None = None  # a kept build, or else the one that is served


class Plan(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What is fixed before an experiment starts."""

    name: Name
    control: Arm = Arm()
    treatment: Arm = Arm()
    share: Annotated[float, Meta(ge=0.01, le=0.99)] = 0.5  # of shoppers, in the treatment
    days: Annotated[float, Meta(gt=0, le=365)] = DAYS

    @property
    def snapshots(self) -> set[str]:
        """The builds that must be kept while it runs."""
        return {arm.snapshot for arm in (self.control, self.treatment) if arm.snapshot}


class Experiment(Plan, frozen=True, kw_only=True):
    started: datetime
    ends: datetime  # as planned, or when it was stopped

    def __post_init__(self) -> None:
        for name, time in ("started", self.started), ("ends", self.ends):
            msgspec.structs.force_setattr(self, name, time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC))

    @property
    def span(self) -> tuple[datetime, datetime]:
        """Its start and end as stored times are: in UTC, with no zone."""
        return self.started.replace(tzinfo=None), self.ends.replace(tzinfo=None)

    def state(self, now: datetime) -> State:
        if now < self.span[1]:
            return "running"
        return "stopped" if self.ends < self.started + timedelta(days=self.days) else "complete"

    def arm_of(self, user: str | None, visitor: str | None) -> tuple[ArmName, Arm] | None:
        """A customer has one arm on every device, and anyone else has their browser's. The nameless have none."""
        if user is None and visitor is None:
            return None
        shopper = f"user {user}" if user is not None else f"visitor {visitor}"
        # With the name in the hash, one experiment's split says nothing of the next one's.
        draw = blake2b(f"{self.name} {shopper}".encode(errors="surrogatepass"), digest_size=8).digest()
        if int.from_bytes(draw) < self.share * 2**64:
            return "treatment", self.treatment
        return "control", self.control


class Experiments(msgspec.Struct, frozen=True):
    """All that a shop has run, oldest first. They never overlap."""

    all: tuple[Experiment, ...] = ()

    @property
    def running(self) -> Experiment | None:
        """An experiment ends by itself, so ask at every request."""
        return self.all[-1] if self.all and self.all[-1].state(wall_clock()) == "running" else None

    def at(self, time: datetime) -> Experiment | None:
        """The one that was running at a stored time."""
        for experiment in reversed(self.all):
            start, end = experiment.span
            if start <= time:
                return experiment if time < end else None
        return None

    def named(self, name: str | None) -> Experiment:
        """With no name, the latest."""
        for experiment in reversed(self.all):
            if name in (None, experiment.name):
                return experiment
        raise NotFound(f"There is no experiment named {name!r}" if name else "No experiment has been started")


class Listing(msgspec.Struct):
    running: str | None  # its name
    experiments: list[Experiment]  # newest first


class Estimate(msgspec.Struct):
    """The bounds are None while there is too little to go on."""

    value: float | None
    low: float | None = None
    high: float | None = None


class Comparison(msgspec.Struct, kw_only=True):
    metric: Metric
    control: float | None
    treatment: float | None
    difference: Estimate  # treatment - control
    lift: Estimate  # treatment / control - 1
    verdict: Verdict


class ArmCounts(msgspec.Struct, kw_only=True):
    shoppers: int = 0
    searches: int = 0
    clicked: int = 0  # searches that led to a click
    buyers: int = 0
    revenue: float = 0.0


class Balance(msgspec.Struct, kw_only=True):
    share: float | None  # of shoppers, in the treatment
    ok: bool  # chance can explain its distance from the planned share


class ExperimentReport(msgspec.Struct, kw_only=True):
    experiment: Experiment
    state: State
    verdict: Verdict  # on the treatment
    summary: str  # the verdict and its reason, in words
    control: ArmCounts
    treatment: ArmCounts
    metrics: list[Comparison]
    balance: Balance
    crossed: int  # shoppers who met both arms, by logging in; each counts in the first that they met
    wrong_build: float  # the share of an arm's pages, at worst, that came from another build than it names
    revenue_cap: float | None  # what one shopper's spending counts for at most
