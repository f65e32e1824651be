"""One spelling for each of China's divisions, cities and carriers, whatever the source calls it."""

import re
from functools import cache

from ..hit import Network, Place

# ISO 3166-2:CN code: the number that it replaced in 2017, and the everyday names.
DIVISIONS = {
    "BJ": ("11", "北京", "Beijing"),
    "TJ": ("12", "天津", "Tianjin"),
    "HE": ("13", "河北", "Hebei"),
    "SX": ("14", "山西", "Shanxi"),
    "NM": ("15", "内蒙古", "Inner Mongolia"),
    "LN": ("21", "辽宁", "Liaoning"),
    "JL": ("22", "吉林", "Jilin"),
    "HL": ("23", "黑龙江", "Heilongjiang"),
    "SH": ("31", "上海", "Shanghai"),
    "JS": ("32", "江苏", "Jiangsu"),
    "ZJ": ("33", "浙江", "Zhejiang"),
    "AH": ("34", "安徽", "Anhui"),
    "FJ": ("35", "福建", "Fujian"),
    "JX": ("36", "江西", "Jiangxi"),
    "SD": ("37", "山东", "Shandong"),
    "HA": ("41", "河南", "Henan"),
    "HB": ("42", "湖北", "Hubei"),
    "HN": ("43", "湖南", "Hunan"),
    "GD": ("44", "广东", "Guangdong"),
    "GX": ("45", "广西", "Guangxi"),
    "HI": ("46", "海南", "Hainan"),
    "CQ": ("50", "重庆", "Chongqing"),
    "SC": ("51", "四川", "Sichuan"),
    "GZ": ("52", "贵州", "Guizhou"),
    "YN": ("53", "云南", "Yunnan"),
    "XZ": ("54", "西藏", "Tibet"),
    "SN": ("61", "陕西", "Shaanxi"),
    "GS": ("62", "甘肃", "Gansu"),
    "QH": ("63", "青海", "Qinghai"),
    "NX": ("64", "宁夏", "Ningxia"),
    "XJ": ("65", "新疆", "Xinjiang"),
    "TW": ("71", "台湾", "Taiwan"),
    "HK": ("91", "香港", "Hong Kong"),
    "MO": ("92", "澳门", "Macao"),
}
OWN_COUNTRY_CODE = frozenset({"HK", "MO", "TW"})  # these have an ISO 3166-1 code too
COUNTRY_CODES = OWN_COUNTRY_CODE | {"CN"}
MUNICIPALITIES = frozenset({"BJ", "TJ", "SH", "CQ"})

# A carrier's short name, and the spellings that mean it. Tietong is part of China Mobile, but still reported
# apart by Chinese analytics.
_CARRIERS = {
    "电信": r"(中国)?电信|china ?(telecom|net).*",
    "联通": r"(中国)?(联通|网通)|china ?(unicom|netcom).*",
    "移动": r"(中国)?移动|china ?mobile.*",
    "铁通": r"(中国)?(移动)?铁通|china ?tietong.*",
    "广电": r".*广电(网络?)?|china ?broadnet.*",
    "教育网": r"(中国)?教育(和科研计算机)?网|cernet.*|china education and research network.*",
    "科技网": r"(中国)?科技网|cstnet",
    "阿里云": r"阿里(云|巴巴)?",
    "腾讯": r"腾讯云?",
    "华数": r".*华数.*",
    "": r"专线用户|数据中心|移动网络|家庭宽带|内网IP",  # kinds of line, which name no carrier
}
_PEOPLES = (
    "朝鲜|土家|苗|侗|布依|藏|羌|彝|白|傣|景颇|傈僳|壮|哈尼|回|蒙古|黎|哈萨克|柯尔克孜"  # of autonomous areas
)
_CITY = re.compile(rf"(.{{2,}}?)(?:市|地区|林区|盟|特别行政区|(?:(?:{_PEOPLES})族?)*自治[州县])")


def place(code: str, city: str = "", isp: str = "", network: Network = "") -> Place:
    """A place in the division with this code, or somewhere on the mainland if the code is empty."""
    if code in MUNICIPALITIES:
        city = DIVISIONS[code][1]  # sources give the city again, a district, or nothing
    return Place(code if code in OWN_COUNTRY_CODE else "CN", code and f"CN-{code}", city, isp, network)


@cache
def division(label: str) -> str:
    """The code (`HA`) for a code, an old number, or a name in either language; "" when it is none of them."""
    for code, (number, chinese, english) in DIVISIONS.items():
        if label in (code, number) or label.startswith((chinese, english)):
            return code
    return ""


@cache
def city(name: str) -> str:
    """The name without its rank. A county keeps it, since 新竹县 is not the city of 新竹."""
    match = _CITY.fullmatch(name)
    return match[1] if match else name


@cache
def carrier(name: str) -> str:
    return next(
        (short for short, spellings in _CARRIERS.items() if re.fullmatch(spellings, name, re.I)), name
    )
