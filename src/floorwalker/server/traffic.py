"""The admin routes of analytics and experiments. Reports read files, so they are made on a thread."""

from datetime import date

from litestar import Request, Response, get, post
from litestar.params import FromPath, FromQuery, JSONBody
from msgspec.structs import asdict

from floorwalker.data.experiments import Experiment, ExperimentReport, Listing, Plan
from floorwalker.data.traffic import MAX_ROWS, TableName, Traffic


@get("/analytics", sync_to_thread=True)
def analytics(
    request: Request,
    days: FromQuery[int] = 30,
    until: FromQuery[date | None] = None,
    timezone: FromQuery[str] = "UTC",
    limit: FromQuery[int] = 20,
) -> Traffic:
    """What shoppers searched for in the `days` up to `until`, by default the day of the newest event."""
    return request.app.state.shop.analytics(days=days, until=until, timezone=timezone, limit=limit)


@get("/analytics.csv", media_type="text/csv", sync_to_thread=True)
def analytics_csv(
    request: Request,
    table: FromQuery[TableName],
    days: FromQuery[int] = 30,
    until: FromQuery[date | None] = None,
    timezone: FromQuery[str] = "UTC",
    limit: FromQuery[int] = MAX_ROWS,
) -> Response[bytes]:
    """One of the report's lists, for a spreadsheet."""
    traffic: Traffic = request.app.state.shop.analytics(days=days, until=until, timezone=timezone, limit=limit)
    disposition = f'attachment; filename="{table}-{traffic.since}-{traffic.until}.csv"'
    return Response(traffic.csv(table), media_type="text/csv", headers={"Content-Disposition": disposition})


@get("/experiments", sync_to_thread=True)
def list_experiments(request: Request) -> Listing:
    return request.app.state.shop.experiments.list()


@post("/experiments", sync_to_thread=True)
def start_experiment(data: JSONBody[Plan], request: Request) -> Experiment:
    return request.app.state.shop.experiments.start(**asdict(data))


@get("/experiments/{name:str}", sync_to_thread=True)
def report_experiment(name: FromPath[str], request: Request) -> ExperimentReport:
    return request.app.state.shop.experiments.report(name)


@post("/experiments/{name:str}/stop", status_code=200, sync_to_thread=True)
def stop_experiment(name: FromPath[str], request: Request) -> Experiment:
    return request.app.state.shop.experiments.stop(name)


routes = [analytics, analytics_csv, list_experiments, start_experiment, report_experiment, stop_experiment]
