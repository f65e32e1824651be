"""Takes an order out of every figure: one that is forged, cancelled or a test.

Its hit stays in its visit, with the type `struck` and no value. Each step is safe to run again.
"""

from ..accounts.lock import exclusive
from ..install import Install
from ..reports.summarize import summarize
from ..store.client import INSERT_SETTINGS
from ..store.erase import delete_rows
from ..store.history import HISTORY
from ..store.migrate import expand
from ..store.space import require_room_to_rewrite
from .orders import COLUMNS, STRUCK, TABLE, fingerprint

_NAMED = "site = {site:String} AND name = {order:String}"
_ORDER = f"{_NAMED} AND type = 'order'"
_MARK = f"(SELECT hex(groupBitXor(sipHash64(visit, action))) FROM footfall.hits WHERE {_ORDER})"
_ONE_PART = INSERT_SETTINGS | {"insert_deduplicate": 0, "max_threads": 1, "max_insert_threads": 1}

# A row of the summaries marks which hits were subtracted. It is in the same part as the figures, so both are
# stored or neither is.
_SUBTRACT = f"""
    INSERT INTO footfall.summaries (site, dimension, value, within, day, orders, order_millionths)
    SELECT site, if(is_mark, '{STRUCK}', dimension), if(is_mark, {_MARK}, value), within, day,
        if(is_mark, 0, -orders), if(is_mark, 0, -order_millionths)
    FROM ({summarize("footfall.hits", _ORDER)})
    ARRAY JOIN if(dimension = '', [false, true], [false]) AS is_mark
    WHERE orders != 0 AND day NOT IN (
        SELECT day FROM footfall.summaries
        WHERE site = {{site:String}} AND dimension = '{STRUCK}' AND value = {_MARK}
    )"""
_COPY = f"""
    INSERT INTO footfall.hits (*, summarized_apart)
    SELECT * REPLACE ('{STRUCK}' AS type, NULL AS value), true FROM (
        SELECT * FROM footfall.hits WHERE {_ORDER} AND (visit, action) NOT IN (
            SELECT visit, action FROM footfall.hits WHERE {_NAMED} AND type = '{STRUCK}'
        )
    )"""
# It goes through every part, which can take minutes. Nobody waits: reports apply it as they read.
# ClickHouse then takes a lambda's parameters for columns, so they are named after some.
_STRIKE_IN_VISITS = f"""
    ALTER TABLE {HISTORY} $on_cluster UPDATE types = arrayMap(
        (types, names) -> if(types = 'order' AND names = {{order:String}}, '{STRUCK}', types), types, names
    )
    WHERE site = {{site:String}} AND has(names, {{order:String}}) AND day IN {{days:Array(Date)}}"""


def strike_order(install: Install, site_id: str, order: str) -> bool:
    """False if no stored hit is that order."""
    client, given = install.clickhouse, {"site": site_id, "order": order}
    sql = f"SELECT DISTINCT type FROM footfall.hits WHERE {_NAMED} AND type IN ('order', '{STRUCK}')"
    types = {type for (type,) in client.query(sql, given).result_rows}
    if "order" in types:
        require_room_to_rewrite(client)
        with exclusive(install):
            client.command(_SUBTRACT, given, settings=_ONE_PART)
            client.command(_COPY, given, settings=_ONE_PART | {"insert_allow_materialized_columns": 1})
        client.insert(
            TABLE, [(site_id, fingerprint(site_id, order), STRUCK, "")], COLUMNS, settings=_ONE_PART
        )
        sql = f"SELECT groupUniqArray(visit_day) FROM footfall.hits WHERE {_ORDER}"
        ((days,),) = client.query(sql, given).result_rows
        sql = expand(_STRIKE_IN_VISITS, install.settings)
        client.command(sql, given | {"days": days}, settings={"mutations_sync": 0})
        delete_rows(client, install.settings, "footfall.hits", _ORDER, given)
    return bool(types)
