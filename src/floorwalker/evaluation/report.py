"""An evaluation as one HTML page that loads nothing."""

from jinja2 import Environment, PackageLoader

from floorwalker.data.evaluation import Evaluation, sections, summary
from floorwalker.evaluation.plots import plots


def render(found: Evaluation, shop: str) -> str:
    template = Environment(loader=PackageLoader(__package__, "."), autoescape=True).get_template("report.html")
    return template.render(shop=shop, summary=summary(found), sections=sections(found), plots=plots(found))
