"""The console in Chromium, against running nodes."""

from tests.console.visitors import link_for

MARKUP = '<img src=x onerror="alert(1)"> \u202e' + "w" * 80


def test_a_job_goes_from_the_form_to_its_report_by_keyboard(world, site, tab):
    tab.go(link_for(site, "analyst"))
    assert tab.url == f"{site.address.origin}{site.address.base}jobs"
    tab.enter_on("nav a[href$=new]")
    tab.type_in("#purpose", MARKUP)
    tab.type_in("#min_count", "3")
    tab.enter_on("#send")
    assert "min_count 3 is below its floor of 10" in tab.text
    tab.type_in("#min_count", "20")
    tab.browser.click("#exact")
    tab.enter_on("#check")
    assert "Your site's policy allows this job" in tab.text
    tab.click("#send")
    page, job = tab.url, tab.url[-12:]
    tab.shows("a has yet to approve it")

    tab.go(link_for(site, "approver", "The Officer"))
    tab.enter_on(f"a[href$='{job}']")
    assert MARKUP.replace("\u202e", r"\u202e") in tab.text and "This job is exact" in tab.text
    tab.enter_on("#approve")
    assert tab.url == page
    tab.shows("Open the report")
    tab.enter_on("#report")
    assert tab.browser.each("tbody tr", "1"), "its script has filled the tables"
    assert tab.browser.evaluate("origin") == "null"
    people = {entry["event"]: entry.get("by") for entry in world.audit("a", job)}
    assert people["signed"] == "The analyst (console)"
    assert people["approved"] == "The Officer (console)"


def test_a_page_follows_its_job_and_keeps_the_focus(world, site, waiting, tab):
    job = waiting()
    tab.go(link_for(site, "operator"))
    tab.go(f"{site.address.origin}{site.address.base}jobs/{job}")
    tab.tab_to("#log")
    world.client("b").cancel(job)
    tab.shows("b cancelled it")
    assert tab.browser.evaluate("document.activeElement.id") == "log"


def test_cancelling_asks_first(world, site, waiting, tab):
    job = waiting()
    tab.go(link_for(site, "operator"))
    tab.go(page := f"{site.address.origin}{site.address.base}jobs/{job}")
    for choice, state in [("#keep", "waiting"), ("#confirm", "cancelled")]:
        tab.click("#cancel")
        tab.click(choice)
        assert (tab.url, world.client().status(job).state) == (page, state)


def test_every_page_fits_a_phone_and_labels_its_fields(world, site, hub, waiting, tab):
    job = waiting(purpose=MARKUP, reference="r" * 200, exact=False, min_count=None)
    tab.browser.resize(390, 800)
    for console in (site, hub):
        tab.go(link_for(console, "operator"))
        more = [f"jobs/{job}", f"jobs/{job}/cancel", *[f"approvals/{job}"] * (console is site)]
        for path in [*(path for _, path, _ in console.menu), *more]:
            tab.go(console.address.origin + console.address.base + path)
            tab.browser.each("details", "node.open = true")
            assert tab.browser.each("[aria-current]", "1") and not tab.is_too_wide, path
            fields = "input:not([type=hidden]), select, textarea"
            assert all(tab.browser.each(fields, "node.labels.length")), path
            assert not tab.browser.each("img, [role=alert]", "1"), path
    # The second console has neither taken the first one's cookie away, nor been sent it.
    tab.go(f"{site.address.origin}{site.address.base}approvals/{job}")
    sent = tab.browser.call("Network.getCookies", urls=[hub.address.origin + hub.address.base])
    assert [cookie["name"] for cookie in sent["cookies"]] == [hub.address.cookie]
    tab.browser.type("#reason", "too broad")
    tab.click("#reject")
    assert world.end_of(job).reason.endswith("its operator rejected it: too broad")
    tab.browser.resize(1200, 1000)


def test_a_link_signs_in_without_any_script(site, tab):
    tab.browser.call("Emulation.setScriptExecutionDisabled", value=True)
    tab.go(link_for(site, "approver", "No Script"))
    assert "No Script, approver" in tab.text
    tab.click("header button")
    assert "Sign in with your link" in tab.text
    tab.browser.call("Emulation.setScriptExecutionDisabled", value=False)
