import httpx
from msgspec.structs import fields
from playwright.sync_api import expect

from footfall.sites import Site
from tests.dashboard.browsing import PASSWORD, expect_rows, figure, follow, panel, press, sign_in

EDITED_APART = ("goals", "funnels", "page_groups")


def test_an_owner_sets_up_a_goal_and_a_funnel_over_hits_already_stored(shop, signed_in):
    page = signed_in(shop["url"] + "/goals")
    press(page, "Add a goal")
    page.get_by_label("Name").fill("Bought")
    page.get_by_label("Kind").select_option("Order")
    press(page, "Save")
    expect_rows(panel(page, "Goals"), "Bought 1 33.3% 25.5")

    press(page, "Add a funnel")
    page.get_by_label("Name").fill("Tea")
    press(page, "Add a step")
    for step, pattern in enumerate(["/", "/cart", "/茶"]):
        page.get_by_label("Pattern").nth(step).fill(pattern)
    page.get_by_label("Move up").last.click()
    press(page, "Save")
    expect(panel(page, "Tea").locator("strong")).to_have_text(["3", "2", "1"])
    expect(panel(page, "Tea").locator("li").last).to_contain_text("1 dropped off (50.0%)")

    follow(page, "Bought")
    expect(panel(page, "Sources").locator("tbody tr").first).to_have_text("Baidu150.0%25.5")
    press(page, "Delete “Bought”")
    press(page, "Delete")
    expect(page.get_by_text("A goal is a page")).to_be_visible()


def test_every_site_setting_can_be_edited(owner, signed_in):
    site = owner.new_site()
    page = signed_in(site["url"] + "/settings")
    wanted = {
        "name": "Renamed",
        "hosts": ["example.com", "*.example.org"],
        "timezone": "Asia/Tokyo",
        "include_paths": ["/a b/*", "/c"],
        "exclude_paths": ["/admin/*"],
        "exclude_addresses": ["203.0.113.0/24"],
        "ignore_referrers": ["pay.example"],
        "block_referrers": ["spam.example"],
        "keep_parameters": ["sku"],
    } | dict.fromkeys(["whole_addresses", "cookieless", "honor_gpc", "public_counters"], True)
    assert {field.name for field in fields(Site)} - wanted.keys() == {"id", "key", "demo", *EDITED_APART}

    for name, value in wanted.items():
        control = page.locator(f"[name={name}]")
        if value is True:
            control.check()
        elif name == "timezone":
            control.select_option(value)
        else:
            control.fill("\n".join(value) + "\n" if isinstance(value, list) else value)
    for name in ("General", "What is counted", "Privacy", "Public counters"):
        press(panel(page, name), "Save")
        expect(panel(page, name).get_by_text("Saved")).to_be_visible()
    saved = owner.ask("GET", f"sites/{site['id']}")
    assert {name: saved[name] for name in wanted} == wanted

    page.expected.append(400)
    page.get_by_label("Exclude addresses").fill("the office")
    press(panel(page, "What is counted"), "Save")
    expect(page.get_by_role("alert")).to_contain_text("the office")


def test_counters_take_their_starting_values_from_a_file(owner, signed_in):
    page = signed_in(owner.new_site()["url"] + "/settings")
    sheet = b'page,pageviews,visitors\r\nsite,"1,234",56\r\n/a,7,\r\n'
    page.get_by_label("Starting values").set_input_files({"name": "a.csv", "mimeType": "", "buffer": sheet})
    press(page, "Import")
    expect(page.get_by_text("Pages: 1; site views: 1,234; site visitors: 56")).to_be_visible()


def test_deleting_a_site_takes_its_name(owner, signed_in):
    site = owner.new_site(name="Doomed")
    page = signed_in(site["url"] + "/settings")
    press(page, "Delete this site")
    page.get_by_label("to confirm").fill("doomed?")
    press(page, "Delete the site and its data")
    expect(page.get_by_role("alert")).to_have_text("That is not the site's name.")
    assert owner.get(f"sites/{site['id']}").status_code == 200

    page.get_by_label("to confirm").fill("Doomed")
    press(page, "Delete the site and its data")
    expect(page).to_have_url(owner.url + "/")
    assert owner.get(f"sites/{site['id']}").status_code == 404


def test_a_viewer_reads_one_site_and_changes_nothing(owner, shop, signed_in, tab):
    other = owner.new_site(name="Other")
    admin = signed_in(owner.url + "/users")
    press(admin, "Add a user")
    admin.get_by_label("User name").fill("lin")
    admin.get_by_label("Password").fill(PASSWORD)
    admin.get_by_label("Shop").select_option("Viewer")
    press(admin, "Save")
    expect(admin.get_by_text("Shop · Viewer")).to_be_visible()

    page = tab(owner.url + "/login")
    sign_in(page, "lin")
    expect(page.locator(".site-card h2")).to_have_text(["Shop"])
    page.locator(".site-card").click()
    expect(figure(page, "Page views")).to_have_text("6")
    expect(page.get_by_role("link", name="Settings")).to_have_count(0)
    page.expected += [401, 403, 404]
    page.goto(other["url"])
    expect(page.get_by_role("heading", name="Not found")).to_be_visible()

    press(admin, "Delete “lin”")
    press(admin, "Delete")
    expect(admin.get_by_text("Shop · Viewer")).to_have_count(0)
    follow(page, "Footfall")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_token_is_shown_once_and_works_until_it_is_revoked(owner, shop, signed_in):
    page = signed_in(owner.url + "/account")
    press(page, "New token")
    page.get_by_label("Name", exact=True).fill("Notebook")
    press(page, "Create token")
    token = page.locator("dialog code").inner_text()
    page.keyboard.press("Escape")

    def status():
        report = f"{owner.url}/api/v1/sites/{shop['id']}/report"
        return httpx.get(report, headers={"Authorization": f"Bearer {token}"}).status_code

    assert status() == 200
    expect(page.get_by_text(token)).to_have_count(0)
    press(page, "Revoke “Notebook”")
    press(page, "Revoke")
    expect(page.get_by_text("Notebook")).to_have_count(0)
    assert status() == 401


def test_an_owner_strikes_a_forged_order(owner, signed_in):
    orders = {"real": 25.5, "<b>forged/1": 10**9}
    site = owner.new_site([{"type": "order", "name": name, "value": value} for name, value in orders.items()])
    owner.ask("PATCH", f"sites/{site['id']}", goals=[{"name": "Bought", "step": {"type": "order"}}])
    page = signed_in(site["url"] + "/goals")
    expect_rows(panel(page, "Largest orders"), "<b>forged/1 1B", "real 25.5")
    page.get_by_label("Find an order id").fill("forged")
    page.keyboard.press("Enter")
    expect_rows(panel(page, "Largest orders"), "<b>forged/1 1B")
    press(page, "Strike “<b>forged/1”")
    press(page, "Strike")
    expect_rows(panel(page, "Largest orders"), "real 25.5")
    expect_rows(panel(page, "Goals"), "Bought 1 100.0% 25.5")
