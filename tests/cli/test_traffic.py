from analytics.scenes import Scene


def test_analytics_in_words_json_and_csv(run, tmp_path):
    scene = Scene(tmp_path)
    assert "no searches" in run("analytics", scene.shop.path).out
    scene.event("purchase", search_id=scene.page(ms=1.5))
    scene.page("=[red]\x1b[2Jsofa", total=0, rewritten="soda")
    words = run("analytics", scene.shop.path).out
    assert "Searches: 2. Shoppers: 1." in words and "=[red] [2jsofa" in words and "soda (no longer)" in words
    assert run("analytics", tmp_path, "--days", 1, "--until", "2025-03-10", "--json").json()["totals"]["revenue"] == 40
    assert run("analytics", tmp_path, "--csv", "no_results").out.splitlines()[1].startswith("'=[red]")
    assert run("analytics", tmp_path, "--timezone", "Paris").err.startswith("Error: 'Paris' is not a time zone")


def test_an_experiment_from_start_to_report(run, tmp_path):
    folder = Scene(tmp_path).shop.path
    for wrong in "rewrite", "rewrite=perhaps", "colour=red":
        assert run("experiment", "start", folder, "a", "--treatment", wrong).err.startswith("Error: --treatment")
    started = run("experiment", "start", folder, "a", "--treatment", "rewrite=false", "--share", 0.1)
    assert "Treatment, 10% of shoppers: rewrite=false" in started.out
    assert run("experiment", "list", folder, "--json").json()["running"] == "a"
    assert "Too early to tell" in run("experiment", "report", folder).out
    assert run("experiment", "stop", folder).out.startswith("a: stopped")
    report = run("experiment", "report", folder, "a", "--json").json()
    assert (report["state"], report["experiment"]["ends"][-1]) == ("stopped", "Z")
