"""A site, and the rules that its owner sets."""

import secrets
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

Text = Annotated[str, Meta(min_length=1, max_length=500)]
Rules = Annotated[tuple[Text, ...], Meta(max_length=500)]


class Step(Struct, frozen=True, forbid_unknown_fields=True):
    """Matches page views by path, or events by name. `*` stands for any text."""

    type: Literal["pageview", "event", "order"]
    pattern: Text = "*"


class Goal(Struct, frozen=True, forbid_unknown_fields=True):
    name: Text
    step: Step


class Funnel(Struct, frozen=True, forbid_unknown_fields=True):
    name: Text
    steps: Annotated[tuple[Step, ...], Meta(min_length=2, max_length=8)]


class PageGroup(Struct, frozen=True, forbid_unknown_fields=True):
    """Pages that reports can show as one row. Several patterns may have the same name."""

    name: Text
    pattern: Text


class Site(Struct, frozen=True, kw_only=True):
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    key: str = field(default_factory=lambda: secrets.token_hex(16))  # keys this site's hashes; never shown
    name: Text
    hosts: Annotated[tuple[Text, ...], Meta(min_length=1, max_length=500)]  # `*.example.com`: subdomains
    timezone: str = "Asia/Shanghai"
    include_paths: Rules = ()  # `*` stands for any text; none means every path
    exclude_paths: Rules = ()
    exclude_addresses: Rules = ()  # addresses and CIDR ranges
    ignore_referrers: Rules = ()  # payment and sign-in hosts: coming back from one is not an arrival
    block_referrers: Rules = ()  # spam hosts: their hits are refused
    keep_parameters: Rules = ()  # query parameters that name a page, beside the usual ones
    whole_addresses: bool = False
    cookieless: bool = False
    honor_gpc: bool = False
    public_counters: bool = False
    goals: Annotated[tuple[Goal, ...], Meta(max_length=100)] = ()
    funnels: Annotated[tuple[Funnel, ...], Meta(max_length=100)] = ()
    page_groups: Annotated[tuple[PageGroup, ...], Meta(max_length=100)] = ()
    demo: bool = False  # its traffic is made up
