"""Makes the table of names, from Unicode CLDR and from the Chinese spellings in the database."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from xml.etree import ElementTree

import pycountry
from opencc import OpenCC
from pypinyin import lazy_pinyin

from . import china
from .names import Table

# Cities that are not known by their pinyin, or whose characters have a more common reading.
_CITIES = {
    "哈尔滨": "Harbin", "齐齐哈尔": "Qiqihar", "大兴安岭": "Daxing'anling", "朝阳": "Chaoyang",
    "长治": "Changzhi", "六安": "Lu'an", "漯河": "Luohe", "乐山": "Leshan", "甘孜": "Garze", "阿坝": "Ngawa",
    "呼和浩特": "Hohhot", "鄂尔多斯": "Ordos", "呼伦贝尔": "Hulunbuir", "巴彦淖尔": "Bayannur",
    "乌兰察布": "Ulanqab", "兴安": "Hinggan", "锡林郭勒": "Xilingol", "阿拉善": "Alxa",
    "拉萨": "Lhasa", "日喀则": "Shigatse", "昌都": "Qamdo", "林芝": "Nyingchi", "那曲": "Nagqu",
    "阿里": "Ngari", "果洛": "Golog", "乌鲁木齐": "Urumqi", "克拉玛依": "Karamay", "吐鲁番": "Turpan",
    "博尔塔拉": "Bortala", "巴音郭楞": "Bayingolin", "阿克苏": "Aksu", "克孜勒苏": "Kizilsu",
    "喀什": "Kashgar", "和田": "Hotan", "伊犁": "Ili", "阿勒泰": "Altay",
    "香港": "Hong Kong", "香港岛": "Hong Kong Island", "九龙": "Kowloon", "新界": "New Territories",
    "沙田": "Sha Tin", "荃湾": "Tsuen Wan", "澳门": "Macao",
    "台北": "Taipei", "新北": "New Taipei", "台中": "Taichung", "高雄": "Kaohsiung", "基隆": "Keelung",
    "新竹": "Hsinchu", "嘉义": "Chiayi", "彰化": "Changhua", "屏东": "Pingtung", "台东": "Taitung",
    "花莲": "Hualien", "金门": "Kinmen",
}  # fmt: skip
_CARRIERS = {
    "电信": "China Telecom", "联通": "China Unicom", "移动": "China Mobile", "铁通": "China Tietong",
    "广电": "China Broadnet", "教育网": "CERNET", "科技网": "CSTNET", "鹏博士": "Dr. Peng", "华数": "Wasu",
    "方正宽带": "Founder Broadband", "歌华": "Gehua", "天威": "Topway", "有线通": "Oriental Cable",
    "阿里云": "Alibaba Cloud", "腾讯": "Tencent", "百度": "Baidu", "网宿": "Wangsu", "世纪互联": "21Vianet",
    "电讯盈科": "PCCW", "香港宽频": "HKBN", "和记电讯": "Hutchison", "香港有线": "i-Cable", "澳门电讯": "CTM",
    "中华电信": "Chunghwa Telecom", "远传电信": "Far EasTone", "台湾大哥大": "Taiwan Mobile",
    "台湾固网": "Taiwan Fixed Network", "亚太电信": "Asia Pacific Telecom", "台湾之星": "Taiwan Star",
    "谷歌": "Google", "微软": "Microsoft", "亚马逊": "Amazon", "苹果": "Apple", "脸书": "Facebook",
    "雅虎": "Yahoo", "阿卡迈": "Akamai", "澳大利亚电信": "Telstra", "美国电话电报": "AT&T",
    "威瑞森": "Verizon", "日本电信电话": "NTT", "沃达丰": "Vodafone", "软银": "SoftBank",
    "华为云": "Huawei Cloud", "火山引擎": "Volcano Engine", "京东云": "JD Cloud", "金山云": "Kingsoft Cloud",
    "新加坡电信": "Singtel", "韩国电信": "KT",
}  # fmt: skip
# ISO gave these countries' codes to other regions, and CLDR names the former ones.
_RENUMBERED = ("IR", "MA")
# CLDR has these in the transliteration used in Taiwan.
_MAINLAND_USAGE = {
    "US-CT": "康涅狄格州", "US-GA": "佐治亚州", "US-MA": "马萨诸塞州", "US-OK": "俄克拉何马州",
    "US-WI": "威斯康星州", "US-WV": "西弗吉尼亚州",
}  # fmt: skip


def _cldr(path: Path, tag: str) -> dict[str, str]:
    try:
        elements = ElementTree.parse(path).iter(tag)
    except (OSError, ElementTree.ParseError) as error:
        raise ValueError(f"Cannot read CLDR's {path}: {error}") from error
    # Superscripts tell apart regions that share a name.
    return {e.attrib["type"].upper(): (e.text or "").rstrip("¹²³") for e in elements if "alt" not in e.attrib}


def region_names(cldr: Path, language: str) -> dict[str, str]:
    """Names by ISO 3166-2 code, for the codes in force. `cldr` is the `common` folder of a CLDR release."""
    names = _cldr(cldr / "subdivisions" / f"{language}.xml", "subdivision")
    codes = {region.code.replace("-", ""): region.code for region in pycountry.subdivisions}
    return {codes[key]: name for key, name in names.items() if key in codes and key[:2] not in _RENUMBERED}


def romanize(city: str) -> str:
    if city.endswith("县") and len(city) > 2:
        return f"{romanize(city[:-1])} County"
    if city in _CITIES:
        return _CITIES[city]
    # Pinyin puts an apostrophe before a syllable that opens with a vowel: Xi'an.
    return re.sub(" (?=[aeo])", "'", " ".join(lazy_pinyin(city, v_to_u=True))).replace(" ", "").capitalize()


def name_table(cldr: Path, cities: Iterable[str], spare: Mapping[str, str]) -> Table:
    """Names every country and region, since an operator's database has more than ours.

    `spare` has English names for region codes that CLDR lacks.
    """
    simplified = OpenCC("t2s").convert
    table: Table = {"country": {}, "province": {}}
    for column, language in enumerate(("zh", "en"), 1):
        territories = _cldr(cldr / "main" / f"{language}.xml", "territory")
        countries = {code: name for code, name in territories.items() if code.isalpha()}
        provinces = {**spare, **region_names(cldr, "en")}
        if language == "zh":
            provinces |= {code: simplified(name) for code, name in region_names(cldr, "zh").items()}
            provinces |= _MAINLAND_USAGE
        for code, spellings in china.DIVISIONS.items():
            provinces[f"CN-{code}"] = spellings[column]
            if code in china.OWN_COUNTRY_CODE:
                countries[code] = spellings[column]
        table["country"][language], table["province"][language] = countries, provinces
    table["city"] = {"en": {city: romanize(city) for city in cities}}
    table["isp"] = {"en": _CARRIERS}
    return table
