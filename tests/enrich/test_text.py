import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.enrich.text import clean


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("首页\u3000👨\u200d👩", "首页\u3000👨\u200d👩"),
        ("cut \ud83d", "cut \ufffd"),
        ("a\x00b\x1b", "a\ufffdb\ufffd"),
        ("two\nlines", "two lines"),
        ("x" * 50, "x" * 20),
    ],
)
def test_bad_characters_are_replaced_and_long_text_is_cut(text, cleaned):
    assert clean(text, 20) == cleaned


@given(st.text(st.characters(exclude_categories=())), st.integers(0, 30))
def test_any_text_becomes_storable(text, limit):
    cleaned = clean(text, limit)
    assert len(cleaned) == min(len(text), limit)
    assert not {unicodedata.category(character) for character in cleaned} & {"Cc", "Cs"}
