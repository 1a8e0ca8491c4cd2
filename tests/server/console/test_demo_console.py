"""`floorwalker demo --serve`, from the command to every filled page."""

import os
import re
import signal
import socket
import subprocess
import sys

import pytest
from browser import new_tab, settled
from playwright.sync_api import expect
from server.running import PATIENCE, free_port, until

from floorwalker import Shop

pytestmark = pytest.mark.slow

SEARCHES = 2700  # enough to evaluate on


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def demo(tmp_path):
    """The shop, what the command said, and its link."""
    shop, said, port = Shop(tmp_path / "shop"), tmp_path / "said", free_port()
    command = ["floorwalker", "demo", shop.path, "--serve", "--port", str(port), "--searches", str(SEARCHES)]
    with said.open("w") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", *command], stdout=output, stderr=output, start_new_session=True
        )
    try:
        until(lambda: is_listening(port) or process.poll() is not None)
        assert process.poll() is None, said.read_text()
        yield shop, said.read_text(), re.search(r"http\S+ticket=\S+", said.read_text())[0]
        until(lambda: shop.evaluation_status().state != "running")  # it would outlive the server
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_it_opens_signed_in_on_a_filled_console(demo, tab, browser):
    shop, said, link = demo
    assert shop.keys().admin not in said
    tab.goto(link)
    expect(tab.get_by_text("Simulated data")).to_be_visible()
    expect(tab.locator(".compared .hit")).to_have_count(24)
    expect(tab.locator(".compared img").first).not_to_have_js_property("naturalWidth", 0)
    assert "ticket" not in tab.url
    settled(tab)
    tab.locator(".compared .title").first.click()
    expect(tab.get_by_role("dialog")).to_contain_text("Why it is number 1 for customer")
    tab.keyboard.press("Escape")
    with new_tab(browser) as other:
        other.goto(link)
        expect(other.get_by_role("alert")).to_contain_text("works once")

    tab.get_by_role("link", name="Analytics").click()
    expect(tab.get_by_role("region", name="Speed")).to_contain_text(re.compile(r"answer \d{3} pages"))
    expect(tab.get_by_role("region", name="Searches with no results")).to_contain_text("guitar")
    tab.get_by_role("link", name="Rules").click()
    expect(tab.get_by_role("heading", name="6 rules")).to_be_visible()

    tab.get_by_role("link", name="Experiments").click()
    tab.get_by_role("link", name="without-rewriting").click()
    expect(tab.get_by_role("heading", name="without-rewriting")).to_be_visible()
    expect(tab.get_by_role("region", name="The split")).to_contain_text("Balanced")
    reports = [shop.experiments.report(experiment.name) for experiment in shop.experiments.list().experiments]
    assert all(report.state == "complete" and report.control.clicked and report.treatment.clicked for report in reports)

    tab.get_by_role("link", name="Models").click()
    expect(tab.get_by_role("region", name="Builds").get_by_role("row")).to_have_count(3)
    evaluation = tab.get_by_role("region", name="Evaluation")
    expect(evaluation.locator(".label")).to_have_text(["Words alone", "Untrained", "Learned"], timeout=PATIENCE * 1000)
    for view in "Where it helps", "Calibration", "Similarity", "Met before":
        before = evaluation.locator(".label").all_inner_texts()
        evaluation.get_by_role("radio", name=view).check()
        expect(evaluation.locator(".label")).not_to_have_text(before)
        expect(evaluation.locator(".dot").first).to_be_visible()
