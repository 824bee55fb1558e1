"""The HTML map, in a real browser."""

import json

import pytest

from podfit.report.escaping import printable
from podfit.report.graph import html
from podfit.report.graph import json as graph_json
from podfit_rules.helpers.examples import node, workload
from tests.report.graph.clusters import HOSTILE, SHOP, hostile_repository, large
from tests.support.analysis import project_of

EVERYONE = ["shop/checkout", "money/ledger", "ops/agent", "shop/vague", "shop/web"]


def rows(page):
    return page.locator(".row .label").all_text_contents()


def row(page, name):
    return page.locator(".row").filter(has_text=name)


def details(page):
    return page.locator("#details").text_content()


def focused(page):
    return page.evaluate("document.activeElement.id")


def test_the_matrix_has_the_verdicts_of_the_graph_with_the_stranded_first(page):
    cluster = json.loads(graph_json.render(project_of(SHOP)))["clusters"][0]
    assert page.locator(".pool b").all_text_contents() == [pool["name"] for pool in cluster["pools"]]
    assert rows(page) == EVERYONE
    for each in cluster["workloads"]:
        marks = row(page, each["name"]).get_by_role("img").evaluate_all("all => all.map(each => each.ariaLabel)")
        assert marks == [cell["verdict"] for cell in each["pools"].values()]


def test_search(page):
    for words, expected in {
        "LEDG": ["money/ledger"],
        "daemonset": ["ops/agent"],
        "checkout.yaml": ["shop/checkout"],
        "shop web": ["shop/web"],
        "nothing": [],
    }.items():
        page.fill("#search", words)
        assert rows(page) == expected
    assert page.text_content("#shown") == "0 of 5 workloads"
    page.get_by_role("button", name="Clear the filters").click()
    assert rows(page) == EVERYONE


def test_filters(page):
    for verdict, expected in {"no": ["shop/checkout"], "unknown": ["shop/vague"]}.items():
        page.select_option("#verdict", verdict)
        assert rows(page) == expected
    page.select_option("#verdict", "yes")
    page.fill("#search", "pool:vault")
    assert (rows(page), page.locator(".pool b").all_text_contents()) == (["money/ledger", "ops/agent"], ["vault"])
    page.select_option("#namespace", "money")
    assert rows(page) == ["money/ledger"]
    page.fill("#search", "")
    page.select_option("#cluster", "staging")
    assert (rows(page), page.locator(".pool b").all_text_contents()) == (["shop/preview"], ["solo"])


def test_a_cell_gives_its_reasons_with_each_workloads_own_lines(page):
    for name, file in (("checkout", "prod/checkout.yaml"), ("ledger", "prod/apps.yaml")):
        row(page, name).get_by_title("Cannot land on steady").click()
        assert "tier=vault" in page.text_content(".reason p")
        place = page.locator(".reason figcaption span").first.text_content()
        line = SHOP[file].splitlines()[int(place.removeprefix(f"{file}:")) - 1]
        assert line.strip() == "nodeSelector: {tier: vault}"
    row(page, "checkout").get_by_title("Cannot land on vault").click()
    assert "pci:NoSchedule" in page.text_content(".reason p")
    assert page.locator(".reason figcaption span").last.text_content() == "prod/nodes.yaml:8"
    assert page.locator(".reason mark").last.text_content() == "{key: pci, effect: NoSchedule}"
    row(page, "vague").get_by_title("May land on vault").click()
    assert "${TIER}" in page.text_content(".reason p")


def test_a_bar_runs_from_capacity_through_reservations_and_daemon_sets_to_requests(page):
    page.click("#tab-pools")
    card = page.locator("#view-pools .card").filter(has=page.get_by_role("heading", name="vault"))
    assert [each.locator("th, td").all_text_contents() for each in card.locator("tbody tr").all()] == [
        ["Capacity", "4", "16 Gi"],
        ["Reserved", "0.5", "2 Gi"],
        ["DaemonSets", "0.25", "1 Gi"],
        ["Requests that can only land here", "1", "512 Mi"],
        ["Left for other pods", "2.25", "12.5 Gi"],
        ["Requests that can also land elsewhere", "0", "0"],
    ]
    bar = card.locator(".bar").first
    shares = [part.bounding_box()["width"] / bar.bounding_box()["width"] for part in bar.locator("i").all()]
    assert shares == pytest.approx([0.5 / 4, 0.25 / 4, 1 / 4], abs=0.01)
    assert {"tier=vault", "pci:NoSchedule"} <= set(card.locator("dd").all_text_contents())


def test_the_spill_order(page):
    row(page, "web").get_by_role("rowheader").click()
    steps = [each.locator("> span").all_text_contents() for each in page.locator(".spill li").all()]
    assert steps == [["1", "steady on-demand", "weight 50"], ["2", "cheap spot", "weight 10"]]


def test_a_finding_shows_both_sides_and_leads_to_its_row(page):
    page.click("#tab-findings")
    page.fill("#search", "missing-toleration")
    finding = page.locator("#view-findings .finding")
    finding.locator("summary").click()
    finding.locator("figure").first.wait_for()
    places = finding.locator("figcaption span").all_text_contents()
    assert [place.partition(":")[0] for place in places] == ["prod/checkout.yaml", "prod/nodes.yaml"]
    finding.get_by_role("button", name="Show shop/checkout on the map").click()
    assert page.get_attribute("#matrix [aria-selected]", "title") == "Deployment shop/checkout"
    assert "Lands nowhere: kept out by taints" in details(page)


def test_the_keyboard_alone_reaches_everything(page):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        return focused(page)

    stops = ["tab-matrix", "theme", "search", "cluster", "namespace", "verdict", "matrix", "details"]
    assert [press("Tab") for _ in stops] == stops
    assert press("/") == "search"
    page.keyboard.type("shop")
    assert press("Enter", "ArrowDown", "ArrowDown", "End") == "matrix"
    assert details(page).startswith("Deploymentshop/webCannot land on vault")
    assert page.get_attribute("#matrix", "aria-activedescendant") == page.get_attribute(".cell[aria-selected]", "id")
    assert press("Enter") == "details"
    assert press("Escape", "Control+Home", "ArrowUp") == "matrix"
    assert details(page).startswith("NodePoolcheap")
    assert press(*["Shift+Tab"] * 6, "ArrowLeft") == "tab-findings"
    assert page.is_visible("#view-findings")


def test_verdicts_and_the_parts_of_a_bar_differ_in_more_than_colour(page):
    shape = "all => all.map(each => getComputedStyle(each, '::before').content + getComputedStyle(each).borderStyle)"
    assert len(set(page.locator(".key .mark").evaluate_all(shape))) == 3
    assert row(page, "checkout").locator(".badge").text_content() == "nowhere"
    row(page, "web").get_by_title("Can land on cheap").click()
    pattern = "all => all.map(each => getComputedStyle(each).backgroundImage.replace(/rgba?\\(.*?\\)/g, ''))"
    assert len(set(page.locator(".swatch").evaluate_all(pattern))) == 4


def test_text_from_manifests_stays_text(show):
    text = html.render(project_of(hostile_repository()))
    assert "##[" not in text and "\x1b" not in text
    page = show(text)
    assert set(page.locator(".pool b").all_text_contents()) == set(map(printable, HOSTILE))
    assert set(rows(page)) == {f"n/{printable(name)}" for name in HOSTILE}
    row(page, "<img").get_by_title("Cannot land on </script>").click()
    assert f"Cannot land on {HOSTILE[0]}" in details(page) and "<b>all.yaml:" in details(page)
    for view in ("pools", "findings"):
        page.click(f"#tab-{view}")
        assert HOSTILE[0] in page.text_content(f"#view-{view}")
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_two_thousand_workloads_draw_only_what_is_in_view(show):
    text = html.render(project_of(large(2000, 50)))
    assert len(text) < 2_000_000
    page = show(text)
    assert page.text_content("#shown") == "2,000 workloads"
    page.focus("#matrix")
    page.keyboard.press("Control+End")
    assert rows(page)[-1] == "n6/app-1994" and "Cannot land on pool-49" in details(page)
    assert len(rows(page)) < 40
    page.evaluate("document.getElementById('matrix').scrollTop = 0")
    row(page, "app-0000").wait_for()
    page.fill("#search", "app-1234")
    assert rows(page) == ["n2/app-1234"]
    assert page.locator(".row").get_by_title("Can land on pool-34").count() == 1


@pytest.mark.parametrize(
    ("manifest", "words"), [(node("a"), "No workload was found"), (workload("web"), "No pool was found")]
)
def test_one_side_missing(show, manifest, words):
    assert words in show(html.render(project_of(manifest))).text_content("#view-matrix")
