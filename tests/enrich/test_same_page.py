import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.enrich.same_page import ENDINGS, around_ending, page_key, pattern_key

folders = st.lists(st.sampled_from(["/a", "/文", "/a.html", "/myindex.php", "/index"]), max_size=3).map(
    "".join
)
queries = st.sampled_from(["", "?id=1", "?id=1/", "?s=/a/index.html"])
routes = st.sampled_from(["#/a{}", "#!/a/b{}?id=2/", "#/a{}?id=2"])
pages = st.tuples(folders, queries, st.just("") | routes)
spellings = st.tuples(st.sampled_from(ENDINGS), st.sampled_from(["", "/"]))


def spell(page, spelling):
    (folder, query, route), (ending, slash) = page, spelling
    return (folder + ending or "/") + query + route.format(slash)


@given(pages, pages, spellings, spellings)
def test_paths_share_a_key_just_when_they_spell_one_page(page, other, first, second):
    key = page_key(spell(page, first))
    assert key == page_key(spell(page, second))
    assert (key == page_key(spell(other, second))) == (page == other)


@given(st.text("/a?#!", max_size=10), st.sampled_from(ENDINGS), st.text("/a?#", max_size=6))
def test_any_text_is_among_the_spellings_of_its_key(start, ending, end):
    text = start + ending + end
    assert text in {head + each + tail for head, tail in around_ending(page_key(text)) for each in ENDINGS}


@given(st.text("/a?#", max_size=10))
def test_a_pattern_without_a_star_is_a_path(pattern):
    assert pattern_key(pattern) == page_key(pattern)


@pytest.mark.parametrize("pattern", ["*/", "/*/", "*/index.php", "/*/index.html"])
def test_a_pattern_about_spelling_has_no_key(pattern):
    assert pattern_key(pattern) is None
