import gc
import json
import sys
from typing import NamedTuple

import pytest
from shop.conftest import original, shop

from floorwalker.cli import main

__all__ = ["original", "shop"]


class Run(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs the command in this process, which saves its start-up. A traceback would fail the test."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["floorwalker", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        gc.enable()
        return Run(stop.value.code, *capsys.readouterr())

    return run
