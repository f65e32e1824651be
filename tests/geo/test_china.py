import pycountry
import pytest

from footfall.geo import china


def test_the_divisions_are_those_of_iso_3166_2():
    assert {f"CN-{code}" for code in china.DIVISIONS} == {
        region.code for region in pycountry.subdivisions.get(country_code="CN")
    }


def test_no_label_of_a_division_is_taken_for_another():
    for code, labels in china.DIVISIONS.items():
        assert {china.division(label) for label in (code, *labels)} == {code}


@pytest.mark.parametrize(
    ("normalize", "spelling", "short"),
    [
        (china.division, "广西壮族自治区", "GX"),
        (china.division, "Jilin Sheng", "JL"),
        (china.division, "", ""),
        (china.city, "郑州市", "郑州"),
        (china.city, "芒市", "芒市"),
        (china.city, "喀什地区", "喀什"),
        (china.city, "锡林郭勒盟", "锡林郭勒"),
        (china.city, "黔东南苗族侗族自治州", "黔东南"),
        (china.city, "巴音郭楞蒙古自治州", "巴音郭楞"),
        (china.city, "新竹县", "新竹县"),
        (china.carrier, "中国移动", "移动"),
        (china.carrier, "Chinanet", "电信"),
        (china.carrier, "陕西广电", "广电"),
        (china.carrier, "中华电信", "中华电信"),
        (china.carrier, "移动网络", ""),
    ],
)
def test_a_name_has_one_spelling(normalize, spelling, short):
    assert normalize(spelling) == short
