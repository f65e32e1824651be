"""A Redis that fails over, refuses writes, or forbids the dangerous commands."""

import asyncio
import resource
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest
from redis import ReadOnlyError, ResponseError

from footfall.buffer.connect import connect, connect_async
from tests.failover import PASSWORD, Failover
from tests.outages.acting import faults, health, hit, number
from tests.serving import Server, eventually

HITS = "SELECT count() FROM hits"
WRITES = {
    "command": lambda redis: redis.incr("n"),
    "script": lambda redis: redis.eval("return redis.call('INCR', KEYS[1])", 1, "n"),
    "flagged script": lambda redis: redis.eval("#!lua\nreturn redis.call('INCR', KEYS[1])", 1, "n"),
    "pipeline": lambda redis: redis.pipeline(transaction=False).incr("n").get("n").execute(),
    "transaction": lambda redis: redis.pipeline().incr("n").execute(),
}


def test_one_refusal_moves_every_connection_to_the_new_primary_and_nothing_is_retried(pair):
    with closing(connect(pair.url)) as redis, ThreadPoolExecutor(3) as threads:

        def open_three():
            list(threads.map(lambda _: redis.xread({"none": 0}, block=100), range(3)))

        for write in WRITES.values():
            open_three()
            pair.fail_over()
            with pytest.raises(ReadOnlyError):
                write(redis)
            list(threads.map(write, [redis] * 30))
        assert int(pair.primary.get("n")) == 30 * len(WRITES)

        blocked = threads.submit(redis.xread, {"none": 0}, block=20_000)
        eventually(lambda: pair.primary.info("clients")["blocked_clients"])
        open_three()
        pair.fail_over()
        with pytest.raises(ResponseError, match="UNBLOCKED"):
            blocked.result()
        assert sorted(threads.map(redis.incr, ["m"] * 30)) == list(range(1, 31))


def test_the_collectors_connections_move_too(pair):
    async def write_across_failovers():
        async with connect_async(pair.url) as redis:
            for write in WRITES.values():
                await asyncio.gather(*(write(redis) for _ in range(4)))
                pair.fail_over()
                with pytest.raises(ReadOnlyError):
                    await write(redis)

    asyncio.run(write_across_failovers())
    assert int(pair.primary.get("n")) == 4 * len(WRITES)


def test_collector_loader_and_api_follow_a_failover(pair, tmp_path):
    with Server(tmp_path, redis_url=pair.url) as server:
        site_id = server.add_site()
        processes = server.children("worker") + server.children("loader")
        for turn in range(1, 4):
            eventually(lambda: hit(server, site_id) == (204, None))
            eventually(lambda turn=turn: number(server, HITS) == turn)
            pair.fail_over()
            assert health(server) == (200, "ok")
            guess = {"name": "nobody", "password": "counted in Redis"}
            assert httpx.post(f"{server.url}/api/v1/session", json=guess).status_code == 401
        assert server.children("worker") + server.children("loader") == processes


def test_health_and_doctor_say_why_redis_refuses_hits(pair, tmp_path):
    redis = pair.primary
    with Server(tmp_path, redis_url=pair.url) as server:
        site_id = server.add_site()

        def check(status, words):
            eventually(lambda: health(server) == (503, status))
            assert hit(server, site_id)[0] == 503
            assert words in faults(server)["redis"]

        redis.config_set("maxmemory", 1)
        check("redis_full", "raise its maxmemory")
        redis.config_set("maxmemory", 0)

        pair.replica.replicaof("no", "one")
        redis.replicaof("127.0.0.1", pair.replica.info()["tcp_port"])
        check("redis_read_only", "FOOTFALL_REDIS_URL must lead to the primary")
        eventually(lambda: redis.info()["master_link_status"] == "up")
        redis.replicaof("no", "one")

        redis.config_set("appendfsync", "everysec")  # with `always`, Redis exits instead
        eventually(lambda: not redis.info()["aof_rewrite_in_progress"])
        pid = redis.info()["process_id"]
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        check("redis_cannot_write", "MISCONF")
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        eventually(lambda: hit(server, site_id) == (204, None))
        assert health(server)[0] == 200


def hosted_url(pair):
    pair.primary.execute_command("ACL SETUSER hosted on >secret ~* +@all -@dangerous")
    return pair.url.replace(f":{PASSWORD}@", "hosted:secret@")


def test_a_login_without_the_dangerous_commands_serves_and_operates(pair, tmp_path):
    backup, log = str(tmp_path / "backup.zip"), tmp_path / "access.log"
    with Server(tmp_path, redis_url=hosted_url(pair)) as server:
        site_id = server.add_site()
        assert (hit(server, site_id), health(server)) == ((204, None), (200, "ok"))
        eventually(lambda: number(server, HITS) == 1)
        assert "may not ask how Redis is set up" in server.output()
        assert f"Redis {pair.primary.info()['redis_version']}" in server.run("doctor")
        log.write_text('203.0.113.7 - - [02/Jan/2020:15:04:05 +0800] "GET /a HTTP/1.1" 200 512\n')
        assert "1  imported" in server.run("import", "--site", site_id, str(log))
        assert server.run("aside", "list") == ""
        server.run("backup", backup)
        server.run("site", "delete", site_id, "--yes")
        assert number(server, HITS) == 0
    with Failover(tmp_path) as other:
        restored = Server(tmp_path / "restored", redis_url=hosted_url(other))
        restored.run("restore", backup)
        assert number(restored, f"{HITS} WHERE path = '/'") == 1
        assert {entry["object"] for each in (pair, other) for entry in each.primary.acl_log()} == {"info"}


def test_a_login_without_the_dangerous_commands_erases(pair, tmp_path):
    server = Server(tmp_path, redis_url=hosted_url(pair))
    assert (
        server.run("erase", "--site", server.add_site(), "--user", "nobody")
        == "Hits erased: 0. Visits erased: 0.\n"
    )
