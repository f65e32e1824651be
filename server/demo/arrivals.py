"""How readers arrive: a referrer, and the campaign tags on the page's address."""

from random import Random
from typing import NamedTuple
from urllib.parse import quote

from .chance import Weighted
from .pages import TOPICS


class Arrival(NamedTuple):
    referrer: str = ""
    query: str = ""


DIRECT = Arrival()

_IN_WECHAT = Weighted(
    {
        DIRECT: 6,
        Arrival("https://mp.weixin.qq.com/"): 2,
        Arrival("", "?hmsr=公众号&hmpl=social&hmcu=每日精选&hmci=阅读原文"): 2,
    }
)
_ELSEWHERE = Weighted(
    {
        DIRECT: 220,
        Arrival("https://www.baidu.com/link?url=made-up"): 130,
        Arrival("https://www.baidu.com/s?ie=utf-8&wd={words}"): 60,
        Arrival("https://m.baidu.com/s?word={words}"): 50,
        Arrival("https://cn.bing.com/search?q={words}"): 90,
        Arrival("https://www.google.com/"): 40,
        Arrival("https://www.sogou.com/web?query={words}"): 22,
        Arrival("https://www.so.com/s?q={words}"): 24,
        Arrival("https://m.sm.cn/s?q={words}"): 14,
        Arrival("https://so.toutiao.com/search?keyword={words}"): 12,
        Arrival("https://chat.deepseek.com/"): 24,
        Arrival("https://www.doubao.com/"): 20,
        Arrival("https://www.kimi.com/"): 8,
        Arrival("https://yuanbao.tencent.com/"): 7,
        Arrival("https://chatgpt.com/", "?utm_source=chatgpt.com"): 7,
        Arrival("https://link.zhihu.com/"): 32,
        Arrival("https://weibo.com/"): 24,
        Arrival("https://www.xiaohongshu.com/"): 14,
        Arrival("https://www.bilibili.com/"): 10,
        Arrival("https://www.v2ex.com/"): 6,
        Arrival("https://www.hao123.com/"): 12,
        Arrival("https://juejin.cn/"): 7,
        Arrival("https://blog.example.org/links.html"): 6,
        Arrival("https://weekly.example.net/issues/42"): 5,
        Arrival("https://mail.qq.com/", "?utm_source=newsletter&utm_medium=email&utm_campaign=每周通讯"): 22,
        Arrival("https://www.baidu.com/", "?hmsr=baidu&hmpl=cpc&hmcu=会员推广&hmkw={words}&hmci=创意一"): 24,
        Arrival("", "?utm_source=douyin&utm_medium=cpm&utm_campaign=新读者计划&utm_content=短视频"): 12,
    }
)
_WORDS = Weighted.ranked(
    quote(topic + ending) for ending in ("", " 是什么", " 最新消息", " 推荐", " 怎么选") for topic in TOPICS
)


def pick(random: Random, user_agent: str) -> Arrival:
    referrer, query = (_IN_WECHAT if "MicroMessenger" in user_agent else _ELSEWHERE).pick(random)
    words = _WORDS.pick(random)
    return Arrival(referrer.format(words=words), query.format(words=words))
