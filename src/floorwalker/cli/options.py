"""The arguments that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Folder = Annotated[Path, Argument(metavar="SHOP", help="The shop's folder.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
User = Annotated[str | None, Option(help="A known customer's id.")]
Visitor = Annotated[str | None, Option(help="An anonymous browser's id.")]
