"""Which domain a site's visitor cookie belongs on. The tracker sets the cookie, where it is told to."""

from collections import defaultdict
from functools import cache, lru_cache

from publicsuffixlist import PublicSuffixList

from ..enrich.hosts import HostSet
from ..sites import Site


def shared_labels(site: Site, host: str) -> int:
    """How many of the host's last labels are the cookie's domain, or 0 if it has no cookie.

    A number needs no spelling, so it also fits a Chinese domain, and the width of a pixel.
    """
    if not site.cookieless:
        for domain in _domains(site.hosts):
            if _is_within(host, domain):
                return domain.count(".") + 1
    return 0


@lru_cache(256)
def _domains(hosts: tuple[str, ...]) -> list[str]:
    """For each registered domain with several hosts or a wildcard, the narrowest domain that covers them."""
    names = [host for host in HostSet(hosts) if not _is_address(host)]
    if not _are_several(names):
        return []  # most sites never load the list of suffixes
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for name in names:
        if registered := _suffixes().privatesuffix(name.removeprefix("*.")):
            groups[registered].append(name)
    return [_common_domain(group) for group in groups.values() if _are_several(group)]


def _are_several(hosts: list[str]) -> bool:
    return len(hosts) > 1 or any(host.startswith("*.") for host in hosts)


def _is_address(host: str) -> bool:
    return host.startswith("[") or host.rpartition(".")[2].isdigit()


def _common_domain(hosts: list[str]) -> str:
    """A host stands for its `www.` twin too."""
    bare = [host.removeprefix("*.").removeprefix("www.") for host in hosts]
    domain = bare[0]
    while domain and not all(_is_within(host, domain) for host in bare):
        domain = domain.partition(".")[2]
    return domain


def _is_within(host: str, domain: str) -> bool:
    return host == domain or host.endswith(f".{domain}")


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()
