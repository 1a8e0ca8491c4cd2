import pytest
from server.running import ADMIN_KEY, SEARCH_KEY, running, until


@pytest.mark.slow
def test_an_experiment_and_its_traffic_through_a_server(make_shop):
    shop = make_shop([{"id": "lamp", "title": "Desk lamp", "price": 40.0}])
    with running(shop.path) as server:

        def get(route, key=ADMIN_KEY):
            return server.client.get(f"/v1/admin/{route}", headers={"Authorization": f"Bearer {key}"})

        plan = {"name": "typos", "treatment": {"rewrite": False}}
        assert server.post("admin/experiments", SEARCH_KEY, **plan).status_code == 403
        assert [server.post("admin/experiments", **plan).status_code for _ in range(2)] == [201, 400]
        for visitor in map(str, range(20)):
            found = server.post("search", SEARCH_KEY, query="lampp", visitor=visitor).json()
            if found["total"]:
                bought = {"event": "purchase", "item": "lamp", "price": 1e9, "search_id": found["search_id"]}
                server.post("events", SEARCH_KEY, events=[bought | {"visitor": visitor}]).raise_for_status()
        until(lambda: get("analytics").json()["totals"]["searches"] == 20)
        server.post("admin/experiments/typos/stop").raise_for_status()

        report = get("experiments/typos").json()
        control, treatment = report["control"], report["treatment"]
        assert control["buyers"] == control["shoppers"] == 20 - treatment["shoppers"] == control["revenue"] / 40
        assert (treatment["buyers"], report["verdict"], get("experiments").json()["running"]) == (0, "too early", None)
        traffic = get("analytics?days=2&timezone=Asia/Kolkata").json()
        assert traffic["series"][0]["start"].endswith("T00:00:00+05:30") and traffic["latency"]["pages"] == 20
        sheet = get("analytics.csv?table=rewrites")
        assert sheet.headers["content-type"].startswith("text/csv") and f"lampp,lamp,{control['buyers']}," in sheet.text
        wrong = "experiments/other", "analytics?days=0", "analytics?until=soon", "analytics.csv?table=csv"
        assert [get(route).status_code for route in wrong] == [404, 400, 400, 400]
        assert get("analytics", SEARCH_KEY).status_code == 403
