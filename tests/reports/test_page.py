import pytest
from playwright.sync_api import expect

from lowerdiff.corpus.known import Issue, KnownIssues
from lowerdiff.corpus.store import Store
from lowerdiff.reports.publish import publish
from lowerdiff.reports.summary import summarise
from support.browser import browser_page
from support.findings import finding, finished_run, miscompile, start_run

MARKUP = "// </script><!-- <script>window.ran = 1</script> <img src=x onerror='ran=1'> $data é\n"
MARKED = finding("markup", title="<b>bold</b>", source=MARKUP, detail=MARKUP)


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    store = Store.create(tmp_path_factory.mktemp("report"))
    finished_run(store, finding("older"))
    log = start_run(store)
    log.add(finding("older"), 9)
    log.add(miscompile(), 2)
    log.add(MARKED)
    log.add(finding("listed", kind="abi"))
    log.run.tally.calls["load_2d_f32_i32/2"] = 5
    log.run.tally.skip_run("v_unheard_of")
    log.save("finished")
    known = KnownIssues([Issue(pattern="listed", link="javascript:alert(1)")])
    with browser_page() as page:
        yield page, publish(summarise(store, known, log.run), store).as_uri()


@pytest.fixture
def page(opened):
    page, address = opened
    trouble = []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("requestfailed", lambda request: trouble.append(request.url))
    page.goto(address)
    yield page
    assert not trouble


def test_new_findings_lead_and_the_table_sorts_and_filters(page):
    titles = page.locator(".title")
    expect(titles).to_have_text(["CIR: m", "<b>bold</b>", "CIR: older", "CIR: listed"])
    page.get_by_role("button", name="Cases").click()
    expect(titles.first).to_have_text("CIR: older")
    page.select_option("#kind", "crash")
    page.fill("#search", "ONERROR")
    expect(titles).to_have_text(["<b>bold</b>"])


def test_markup_stays_text(page):
    page.click(f"#{MARKED.id}")
    assert page.locator(".source").text_content() == MARKUP
    page.get_by_text("CIR: listed").click()
    expect(page.locator(".detail")).to_have_count(2)
    assert page.evaluate("window.ran") is None
    assert page.locator("main img, main b, a[href^=javascript]").count() == 0


def test_a_miscompile_has_pictures_hex_and_an_aligned_diff(page):
    page.get_by_text("CIR: m", exact=True).click()
    expect(page.locator(".hex .mark")).to_have_text(["0x40a00000", "0xc0a00000"])
    expect(page.locator(".detail")).to_contain_text("first at lane 5")
    expect(page.locator(".diff mark")).to_have_text(["fadd", "fsub"])
    expect(page.locator("figure img")).to_have_count(3)
    expect(page.locator("figure img").last).to_have_js_property("naturalWidth", 32)


def test_coverage_time_and_what_went_unchecked_are_shown(page):
    expect(page.locator("#builtins .hit")).to_have_attribute(
        "title", "load 2d f32, dmask 2: 5 calls"
    )
    expect(page.locator("#timeline svg")).to_be_visible()
    expect(page.locator("#unchecked")).to_contain_text("v_unheard_of")
