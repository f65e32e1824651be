from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from footfall.geo.steps import Steps
from footfall.hit import Place

ADDRESSES = range(32)
addresses = st.sampled_from(ADDRESSES)
ranges = st.lists(st.tuples(addresses, addresses, st.sampled_from([Place("CN"), Place("US"), Place("DE")])))


@given(upper=ranges, lower=ranges)
def test_each_address_has_the_place_painted_over_it_last(upper, lower):
    expected = {}
    top, bottom = Steps(), Steps()
    for steps, painted in (bottom, lower), (top, upper):
        for *ends, place in painted:
            steps.paint(min(ends), max(ends), place)
            expected |= dict.fromkeys(range(min(ends), max(ends) + 1), place)
    merged = top.over(bottom)
    assert [merged.at(address) for address in ADDRESSES] == [expected.get(a, Place()) for a in ADDRESSES]


@given(painted=ranges, ends=st.tuples(addresses, addresses))
def test_sizes_count_each_address_of_a_range(painted, ends):
    steps = Steps()
    for *edges, place in painted:
        steps.paint(min(edges), max(edges), place)
    first, last = sorted(ends)
    assert steps.sizes(first, last) == Counter(map(steps.at, range(first, last + 1)))
