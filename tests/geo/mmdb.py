"""Writes the small databases that the location tests read."""

from mmdb_writer import MMDBWriter
from netaddr import IPSet


def write_mmdb(path, records, database_type="GeoLite2-City", ip_version=6):
    writer = MMDBWriter(ip_version, database_type, ipv4_compatible=ip_version == 6)
    for network, record in records.items():
        writer.insert_network(IPSet([network]), record)
    writer.to_db_file(str(path))
    return str(path)
