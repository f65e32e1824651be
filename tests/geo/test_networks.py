import pytest

from footfall.geo.networks import network_type, short_name


@pytest.mark.parametrize(
    ("owner", "name", "network"),
    [
        ("Amazon.com, Inc.", "亚马逊", "data_center"),
        ("Amazonia Telecom Ltda", "Amazonia Telecom", "consumer"),
        ("Google LLC", "谷歌", "data_center"),
        ("Google Fiber Inc.", "Google Fiber", "consumer"),
        ("CHINANET SiChuan Telecom Internet Data Center", "电信", "data_center"),
        ("China Mobile Communications Corporation", "移动", "consumer"),
        ("InMotion Hosting, Inc.", "InMotion Hosting", "data_center"),
        ("AFRIHOST SP (PTY) LTD", "AFRIHOST SP", ""),
        ("St. Cloud State University", "St. Cloud State University", "consumer"),
        ("Telecom Italia S.p.A.", "Telecom Italia", "consumer"),
        ("Eli Lilly and Company", "Eli Lilly", ""),
        ("鹏博士", "鹏博士", "consumer"),
        ("", "", ""),
    ],
)
def test_an_owner_gives_a_network_its_name_and_type(owner, name, network):
    assert (short_name(owner), network_type(owner)) == (name, network)
