"""The addresses that are not on the internet: loopback, local networks and the carriers' shared range."""

from ipaddress import ip_address, ip_network

PRIVATE_RANGES = (
    *("0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16"),
    *("172.16.0.0/12", "192.168.0.0/16", "::/127", "fc00::/7", "fe80::/10"),
)


def is_private(address: str) -> bool:
    return any(ip_address(address) in ip_network(network) for network in PRIVATE_RANGES)
