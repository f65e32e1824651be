import pytest

from footfall.geo.names import place_name


@pytest.mark.parametrize(
    ("dimension", "value", "chinese", "english"),
    [
        ("country", "US", "美国", "United States"),
        ("country", "HK", "香港", "Hong Kong"),
        ("province", "CN-HA", "河南", "Henan"),
        ("province", "CN-NM", "内蒙古", "Inner Mongolia"),
        ("province", "US-CA", "加利福尼亚州", "California"),
        ("province", "JP-16", "富山县", "Toyama"),
        ("province", "IN-TS", "Telangana", "Telangana"),
        ("city", "郑州", "郑州", "Zhengzhou"),
        ("city", "西安", "西安", "Xi'an"),
        ("city", "重庆", "重庆", "Chongqing"),
        ("city", "乌鲁木齐", "乌鲁木齐", "Urumqi"),
        ("city", "新竹县", "新竹县", "Hsinchu County"),
        ("isp", "电信", "电信", "China Telecom"),
        ("province", "Central Serbia", "Central Serbia", "Central Serbia"),
        ("country", "", "", ""),
        ("browser", "US", "US", "US"),
    ],
)
def test_a_place_is_named_in_the_readers_language(dimension, value, chinese, english):
    assert (place_name(dimension, value, "zh"), place_name(dimension, value, "en")) == (chinese, english)
