"""Names networks, and tells data centres from homes and phones, by the name of their owner.

The patterns are model-labelled, from the names in the routing data. A name that fits none has no type.
"""

import re
from functools import lru_cache

from ..hit import Network

# The stored name, and a pattern for the registered ones. A company that ip2region names has that name
# everywhere, so that it is one row of a report.
_CLOUDS = {
    "阿里云": r"alibaba(?! travel)|aliyun|taobao",
    "腾讯": r"tencent",
    "华为云": r"huawei (cloud|international)",
    "百度": r"baidu",
    "火山引擎": r"volcano engine|byteplus|bytedance",
    "京东云": r"jingdong",
    "金山云": r"kingsoft cloud",
    "UCloud": r"\bucloud",
    "网宿": r"wangsu|chinanetcenter",
    "世纪互联": r"21vianet|abitcool(?! broadband)|shanghai blue cloud",
    "亚马逊": r"^amazon(\.com| data| tech)|guanghuan xinwang|ningxia west cloud",
    "谷歌": r"^google(?! fiber| access)",
    "微软": r"^microsoft",
    "脸书": r"^facebook|^meta platforms",
    "阿卡迈": r"^akamai|^linode",
    "Cloudflare": r"^cloudflare",
    "Fastly": r"^fastly",
    "Oracle": r"^oracle",
    "IBM Cloud": r"^ibm cloud|softlayer",
    "DigitalOcean": r"digital ?ocean",
    "Hetzner": r"hetzner",
    "OVH": r"^ovh",
    "Vultr": r"\bvultr\b|the constant company",
    "Contabo": r"contabo",
    "Leaseweb": r"leaseweb",
    "Scaleway": r"scaleway",
    "M247": r"^m247",
    "Zenlayer": r"zenlayer",
}
_CARRIERS = {
    "电信": r"(?<!south )\bchina ?telecom|chinanet\b|provincial net of ct|chongqing telecom",
    "联通": r"china ?unicom|^unicom \w+ province|china169|cncgroup",
    "铁通": r"tietong",
    "移动": r"china ?mobile",
    "广电": r"china (broadnet|broadcasting)",
    "教育网": r"china education and research|\bcernet",
    "科技网": r"cnic-cas|cstnet",
    "华数": r"huashu|\bwasu\b",
    "歌华": r"gehua",
    "天威": r"topway video",
    "有线通": r"oriental cable",
    "电讯盈科": r"^pccw ims|^hkt\b",
    "香港宽频": r"^hkbn|hong kong broadband",
    "和记电讯": r"^hgc global",
    "香港有线": r"hong kong cable",
    "SmarTone": r"^smartone",
    "澳门电讯": r"telecomunicacoes de macau",
    "中华电信": r"chunghwa|^(mobile|data communication) business group",
    "远传电信": r"far ?eastt?one|^digital united|new century infocomm",
    "台湾大哥大": r"^taiwan mobile",
    "台湾固网": r"^taiwan fixed",
    "亚太电信": r"^asia pacific (telecom|on-line)",
    "美国电话电报": r"^at&t",
    "威瑞森": r"^verizon",
    "沃达丰": r"vodafone",
    "软银": r"^softbank",
    "澳大利亚电信": r"^telstra(?! international)",
    "新加坡电信": r"^singapore telecom|^singnet",
    "韩国电信": r"^korea telecom",
    "KDDI": r"^kddi",
    "Comcast": r"^comcast",
    "Charter": r"^charter comm",
    "T-Mobile": r"^t-mobile",
    "Starlink": r"space exploration tech|spacex services",
}
# Owners that keep their registered name.
_HOSTS = (
    r"(?<!g)(?<!afri)host(?!el|os)|(?<!st\. )(?<!saint )cloud(?! networks limited)|server|data ?cent(er|re)"
    r"|vps|\bidc\b|colocation|colocrossing|dedicated|\bvpn|\bcdn|rackspace|equinix|datacamp|ionos|godaddy"
    r"|netcup|multacom|psychz|quadranet|it7 networks|frantech|peg tech|sharktech|hivelocity|g-core"
    r"|worldstream|sakura internet|selectel|timeweb|^aeza|clouvider|packethub|zscaler|namecheap|liquid web"
    r"|kamatera|limestone networks|unified layer|^xtom|^strato |^aruba s"
    r"|^glesys|^rackdog|^quickpacket|^enzu|^melbikomas|^b2 net|dingfeng xinhui"
)
_ACCESS = (
    r"tele[ck]om|telefon|broadband|mobile|m[oó]vil|cellular|wireless|cable|catv|universi|college|education"
    r"|academic|google fiber|^cox comm|^frontier comm|^windstream|^centurylink|^brightspeed|^suddenlink"
    r"|^rcn$|^mediacom|^breezeline|^viasat|^bell canada|^rogers|^shaw comm|^telus|^videotron|^cogeco"
    r"|^virgin media|^sky (uk|italia)|^talktalk|^orange(?! business)|^free sas|radiotelephone|^proximus"
    r"|^telenet|^kpn|^odido|^swisscom|^sunrise gmbh|^1&1 versatel|^wind tre|^fastweb|^iliad|^telia\b"
    r"|^telenor|^tele2|^tdc |^elisa|^dna oyj|^digi |^meo |^nos com|^o2 |^eircom|^turkcell|^superonline"
    r"|^mts pjsc|vimpelcom|megafon|kyivstar|^ntt (docomo|communications corp)|^jcom|^biglobe|^optage"
    r"|^sony network|^arteria|^asahi net|^lg (power|da)|^kbro|^hoshin|^starhub|^m1 |^tm technology|^maxis"
    r"|^tt dotcom|^vnpt|^viettel|^true internet|indosat|^philippine long|^reliance jio|airtel"
    r"|^bharat sanchar|optus|^tpg |^spark new|^claro|^tim s|^v tal|^telmex|^uninet s|^comcel|^cantv|etisalat"
    r"|ooredoo|^mtn |^vodacom|^safaricom|^te-as|^bezeq|^partner comm|^cellcom"
    r"|banda ancha|^itissalat|^telkom|^p4 sp|^netia|hellovision|^tot public|^cell c |^surf b|^jisc|^renater"
)
# ip2region's names that are in neither table above.
_OTHER_TYPES: dict[str, Network] = {
    **dict.fromkeys(
        ("鹏博士", "方正宽带", "珠江宽频", "湖南有线", "吉视传媒", "台湾之星", "So-Net"), "consumer"
    ),
    **dict.fromkeys(("SoftLayer", "Equinix", "StackPath", "层峰网络"), "data_center"),
}
_LEGAL_FORM = re.compile(
    r"([ ,]+(inc|llc|l\.l\.c|ltda?|limited|corp|corporation|co|company|gmbh|ag|kg|plc|\(?pty\)?|pte|pvt"
    r"|sdn|bhd|s\.?a\.?[su]?|s\.?p\.?a|s\.?r\.?l|[bn]\.?v|ab|oyj?|p?jsc|&|and)\.?|\.?,ltd\.?)+$",
    re.I,
)


def known_name(owner: str) -> str:
    """The short name of a well-known company, from the name that it registered a network under; else ""."""
    for name, pattern in (_CLOUDS | _CARRIERS).items():
        if re.search(pattern, owner, re.I):
            return name
    return ""


@lru_cache(4096)
def short_name(owner: str) -> str:
    return known_name(owner) or _LEGAL_FORM.sub("", owner.strip())


def is_cloud(name: str) -> bool:
    return name in _CLOUDS


@lru_cache(4096)
def network_type(owner: str) -> Network:
    """For a registered name or a short one. A carrier's own data centre is a data centre."""
    name = known_name(owner) or owner
    if name in _CLOUDS or re.search(_HOSTS, owner, re.I):
        return "data_center"
    if name in _CARRIERS or re.search(_ACCESS, owner, re.I):
        return "consumer"
    return _OTHER_TYPES.get(name, "")
