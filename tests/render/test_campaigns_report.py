"""Clicks through the report of campaigns in a real browser."""

import pytest
from mails import mail
from playwright.sync_api import expect

import retold


@pytest.fixture
def store(tmp_path, prose):
    """A campaign of three, and more single complaints than the table draws at first."""
    store, text = retold.mail.open_store(tmp_path / "store"), prose(40)
    store.add([mail(f"{text} {n}", Subject="Lamps") for n in range(3)])
    store.add([mail(f"{prose(20)} bargain{n} here", Subject=f"Single {n}") for n in range(104)])
    return store


def test_all_counts_the_complaints_of_small_campaigns_too(show, store):
    page = show(store.campaigns(min_size=2))
    expect(page.locator(".figures dd")).to_have_text(["107", "1", "3", "3"])
    expect(page.locator("#timeline b")).to_have_text(["107", "104", "3"])
    expect(show(store.campaigns(min_size=9)).locator(".all b")).to_have_text("107")


def test_every_campaign_is_printed_open(show, store):
    page = show(store.campaigns())
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator(".about:visible")).to_have_count(105)
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    page.emulate_media(media="screen")
    expect(page.locator(".about:visible")).to_have_count(0)


def test_the_last_hit_is_reached_and_a_reload_keeps_it(show, store):
    page = show(store.campaigns())
    page.fill("#search", "bargain")
    page.press("#search", "Shift+Enter")
    for _ in range(2):
        expect(page.locator(".stepper")).to_contain_text("Hit 104 of 104")
        expect(page.locator(".about .is-current")).to_be_in_viewport()
        page.reload()


def test_a_link_keeps_the_order_and_the_open_campaign(show, store):
    page = show(store.campaigns())
    page.get_by_role("button", name="Subject").click()
    page.get_by_role("button", name="Single 80").click()
    link = page.url
    page.goto("about:blank")
    page.goto(link)
    expect(page.locator(".fold").nth(1)).to_have_text("Single 0")
    expect(page.locator(".about:visible")).to_contain_text("bargain80")
    expect(page.locator(".about:visible")).to_be_in_viewport()


def test_variants_that_are_not_listed_are_counted(show, tmp_path, prose):
    store, text = retold.mail.open_store(tmp_path / "store"), prose(60)
    days = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]
    store.add([mail(f"{text} by {day}", Subject="Lamps") for day in days])
    page = show(store.campaigns())
    expect(page.locator(".about small")).to_have_text("Tuesday | Wednesday | Thursday and 1 more")
