import zlib

import geoip2.database

from footfall.geo import DATABASE


def test_geoip2_opens_the_bundled_database_as_a_city_database():
    with geoip2.database.Reader(DATABASE, locales=["zh-CN"]) as reader:
        found = reader.city("1.0.1.1")
    assert found.country.iso_code == "CN"
    assert found.subdivisions.most_specific.iso_code == "FJ"
    assert (found.city.name, found.traits.isp) == ("福州", "电信")


def test_the_bundled_database_compresses_to_16_mb():
    assert len(zlib.compress(DATABASE.read_bytes())) <= 16_000_000
