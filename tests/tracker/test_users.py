import pytest

from tests.tracker.recorder import SITE, settle, until
from tests.tracker.test_hmt import early, push

DAY = 86400
NOW = 1_800_000_000


def test_a_user_lasts_across_pages_and_signing_out_keeps_the_visitor(page, web, visit):
    for path, command in (("/a", "'identify', 42"), ("/b", "'identify', null"), ("/c", "'event', {}")):
        visit(path)
        settle(page, web)
        page.evaluate(f"footfall({command})")
    assert [hit.user for hit in web.of("pageview")] == [None, "42", None]
    assert len({hit.visitor for hit in web.hits}) == 1


def test_tongjis_user_id_lasts_for_its_page(page, web, visit):
    visit("/a", early(["_setUserId", "u"]))
    settle(page, web)
    visit("/b")
    settle(page, web)
    assert [hit.user for hit in web.of("pageview")] == ["u", None]


@pytest.mark.parametrize(
    ("command", "user", "props"),
    [
        ("footfall('identify', 'u')", "u", {}),
        ("_hmt.push(['_setUserId', 'u'])", "u", {}),
        ("_hmt.push(['_setCustomVar', 1, 'a', 'b'], ['_setUserTag', 1, 'c'])", None, {"a": "b", "1": "c"}),
    ],
)
def test_what_is_set_after_the_only_view_rides_on_one_leave(page, web, visit, command, user, props):
    visit()
    settle(page, web)
    page.evaluate(command)
    [leave] = until(lambda: web.of("leave"))
    assert (leave.url, leave.user, leave.props) == (f"{web.site}/a", user, props)


@pytest.mark.parametrize(
    ("command", "left"),
    [
        ("_clearUserId", "visitor visit page"),
        ("_clearUserProperty", "u visit page"),
        ("_clearSessionProperty", "u visitor page"),
        ("_clearPageviewProperty", "u visitor visit"),
    ],
)
def test_each_clear_command_holds_for_later_hits_and_pages(page, web, visit, command, left):
    tags = [["_setUserTag", "visitor", 1], ["_setVisitTag", "visit", 1], ["_setPageTag", "page", 1]]
    visit(html=early(["identify", "u"], ["_setUserId", "u"], *tags))
    push(page, ["_trackEvent", "a", "before"], [command, True], ["_trackEvent", "a", "after"])
    settle(page, web)
    visit("/b")
    settle(page, web)
    carried = {hit.name or hit.url[-2:]: " ".join([hit.user or "", *hit.props]).strip() for hit in web.hits}
    assert (carried["before"], carried["after"]) == ("u visitor visit page", left)
    assert carried["/b"] == left.removesuffix(" page")


def test_a_mobile_conversion_is_an_event(page, web, visit):
    visit(html=early(["_trackMobConv", "tel"]))
    settle(page, web)
    assert [(hit.category, hit.name) for hit in web.of("event")] == [("conversion", "tel")]


@pytest.mark.parametrize("options", ["", "data-cookieless", "data-consent"])
def test_a_page_can_ask_for_the_id_that_its_hits_carry(page, web, visit, options):
    visit(html="<script>_footfall = [['visitor', id => window.told = id]]</script>", options=options)
    if options:
        assert page.evaluate("told === null && !localStorage.length")
    else:
        assert page.evaluate("told") == until(lambda: web.hits)[0].visitor


def test_a_mistyped_command_says_so_and_tongjis_others_do_not(page, web, visit):
    visit()
    with page.expect_console_message(lambda message: message.type == "warning") as first:
        page.evaluate("_hmt.push(['_requirePlugin', 'UrlChangeTracker']); footfall('identfy', 1)")
    assert first.value.text == "Footfall: unknown command identfy"


@pytest.mark.parametrize(
    ("starts", "days", "visits"),
    [
        (f"{NOW - 9 * DAY},{NOW - DAY}", 9, 3),
        (f"{NOW - 9 * DAY}%2C{NOW - 5}", 9, 2),
        (f"{(NOW - 2 * DAY) * 1000}", 2, 2),
        (f"{NOW - 5}", 0, 1),
        ("%", 0, 1),
    ],
)
def test_someone_whom_tongji_saw_before_is_not_new(page, web, visit, clock, starts, days, visits):
    clock.set_fixed_time(NOW)
    visit(html=f"<script>document.cookie = 'Hm_lvt_{SITE * 2}={starts}'</script>")
    settle(page, web)
    assert (web.hits[0].since, web.hits[0].visits) == (days * DAY, visits)
