"""The made-up site's pages."""

from random import Random
from typing import NamedTuple

from .chance import Weighted

MOST_PAGES = 50_000

# A directory, its name, and what its articles are about.
SECTIONS = {
    "tech": ("科技", "大模型 国产芯片 折叠屏手机 开源数据库 人形机器人 卫星互联网 智能眼镜 量子计算"),
    "finance": ("财经", "存款利率 个人养老金 黄金价格 指数基金 跨境电商 县域经济 数字人民币 公积金"),
    "auto": ("汽车", "固态电池 辅助驾驶 充电桩 二手车 插电混动 汽车出口 换电站 车险"),
    "life": ("生活", "预制菜 旧房改造 社区食堂 宠物医疗 夜校 睡眠健康 阳台种菜 轻断食"),
    "travel": ("旅行", "高铁游 川西自驾 冰雪旅游 古镇民宿 博物馆 海岛露营 城市漫步 免签目的地"),
    "sports": ("体育", "马拉松 乡村篮球 青训足球 公路骑行 羽毛球 攀岩 网球 滑雪"),
}
TOPICS = [topic for _, topics in SECTIONS.values() for topic in topics.split()]
_HEADLINES = (
    *("一文读懂{}", "{}为什么突然火了", "关于{}的十个问题", "{}入门指南", "{}的下一个五年", "{}避坑清单"),
    *("我们实地看了看{}", "数据里的{}", "{}：写给新手的建议", "年轻人怎么看{}", "{}背后的生意", "{}这一年"),
)
_COLUMNS = ("", "", "", "深度｜", "观察｜", "图解｜", "对话｜", "周末读｜")


class Page(NamedTuple):
    path: str
    title: str
    article: str = ""
    category: str = ""


HOME = Page("/", "示例新闻 - 首页")
PLANS = Page("/subscribe", "订阅会员")
CHECKOUT = Page("/subscribe/checkout", "确认订单")
THANKS = Page("/subscribe/done", "订阅成功")


class Pages:
    def __init__(self, count: int, random: Random) -> None:
        lists = [Page(f"/{directory}/", f"{name}频道") for directory, (name, _) in SECTIONS.items()]
        lists += [Page(f"/tag/{topic}", f"专题：{topic}") for topic in TOPICS[::5]]
        lists += [Page("/search", "站内搜索"), Page("/about", "关于我们")]
        sections = Weighted.ranked(SECTIONS)
        self.lists = Weighted.ranked(lists)
        self.articles = Weighted.ranked(
            _article(10_001 + n, sections.pick(random), random) for n in range(max(count - len(lists) - 4, 1))
        )


def _article(number: int, directory: str, random: Random) -> Page:
    name, topics = SECTIONS[directory]
    title = random.choice(_COLUMNS) + random.choice(_HEADLINES).format(random.choice(topics.split()))
    return Page(f"/{directory}/{number}.html", title, str(number), name)
