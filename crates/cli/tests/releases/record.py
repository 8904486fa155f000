"""Records what a release stores and offers, for the tests in ../behaviour/compatibility.

    scripts/with-services python3 crates/cli/tests/releases/record.py ASKONCE FOLDER

Needs `faketime`. The store is written with the gateway's clock in the year 2100, so that nothing in it has
expired when a test opens it, and it can be kept byte for byte. The release then opens it on the real clock,
and its replies are recorded.
"""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import story
from gateway import Gateway, Json

# The models and settings of the test that opens the store. A model's URL is part of its answers' scope, so
# it is fixed, and the model is reached as a proxy.
CONFIG = """
server.listen = "127.0.0.1:0"
storage.state_dir = "state"
cache.tier_deadline = "20s"
matching.audits = false
matching.judge = "${JUDGE}"
protection.warm_up = 0
[[models]]
name = "large"
model = "large-upstream"
base_url = "http://provider.invalid/v1"
input_price = 2.5
cached_input_price = 1.25
output_price = 10.0
[[models]]
name = "small"
base_url = "http://provider.invalid/v1"
input_price = 0.1
output_price = 0.4
[[models]]
name = "vectors"
kind = "embedding"
base_url = "http://provider.invalid/v1"
input_price = 0.02
"""
READ_REDIS = """
local all = {}
for _, key in ipairs(redis.call('KEYS', '*')) do
    local is_list = redis.call('TYPE', key).ok == 'list'
    all[key] = is_list and redis.call('LRANGE', key, 0, -1) or redis.call('GET', key)
end
return cjson.encode(all)
"""


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def write_lines(file: Path, items: list[Json]) -> None:
    file.write_text("".join(json.dumps(item, ensure_ascii=False) + "\n" for item in items))


class Embedded:
    name = "embedded"

    def __init__(self, work: Path) -> None:
        self.file = work / "askonce.db"
        self.settings: dict[str, str] = {}

    @contextmanager
    def refusing_the_ledger(self) -> Iterator[None]:
        with closing(sqlite3.connect(self.file, isolation_level=None)) as database:
            database.execute("BEGIN IMMEDIATE")
            yield

    def save(self, folder: Path) -> None:
        with closing(sqlite3.connect(self.file)) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        shutil.copy(self.file, folder / "store.sqlite")


class Fleet:
    name = "fleet"

    def __init__(self, work: Path) -> None:
        self.programs = Path(os.environ["ASKONCE_TEST_POSTGRES_BIN"])
        self.redis_cli = Path(os.environ["ASKONCE_TEST_REDIS_SERVER"]).with_name("redis-cli")
        server = os.environ["ASKONCE_TEST_POSTGRES_URL"]
        run(self.programs / "psql", server, "--command", f"CREATE DATABASE {work.name}")
        self.url = f"{server.rpartition('/')[0]}/{work.name}"
        self.redis = os.environ["ASKONCE_TEST_REDIS_URL"] + "/1"
        run(self.redis_cli, "-u", self.redis, "FLUSHDB")
        self.settings = {"ASKONCE_STORAGE__DATABASE_URL": self.url, "ASKONCE_STORAGE__REDIS_URL": self.redis}

    @contextmanager
    def refusing_the_ledger(self) -> Iterator[None]:
        command = [self.programs / "psql", "--quiet", self.url]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as psql:
            assert psql.stdin and psql.stdout
            print("BEGIN; LOCK llm_usage;\n\\echo locked", file=psql.stdin, flush=True)
            assert psql.stdout.readline() == "locked\n"
            yield

    def save(self, folder: Path) -> None:
        dump = run(self.programs / "pg_dump", "--inserts", "--no-owner", "--no-privileges", self.url)
        # What only psql, or only the latest server, understands.
        dump = re.sub(r"^(--.*|\\(un)?restrict .*|SET transaction_timeout.*)\n", "", dump, flags=re.M)
        (folder / "store.sql").write_text(dump)
        keys = json.loads(run(self.redis_cli, "-u", self.redis, "EVAL", READ_REDIS, "0"))
        write_lines(folder / "redis.jsonl", sorted(keys.items()))


def record_store(binary: Path, deployment: type[Embedded | Fleet], release: Path) -> str:
    """Gives the gateway's metrics once it has been asked everything."""
    folder = release / deployment.name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    with ExitStack() as stack:
        work = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (work / "askonce.toml").write_text(CONFIG)
        store = deployment(work)
        future = {
            "LD_PRELOAD": run("faketime", "now", "printenv", "LD_PRELOAD").strip(),
            "FAKETIME": "@2100-01-15 12:00:00",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        }
        writer = stack.enter_context(Gateway(binary, work, store.settings | future | {"JUDGE": "small"}))
        keys = story.write(writer)
        with store.refusing_the_ledger():
            story.leave_in_the_spool(writer)
            writer.kill()
        store.save(folder)
        shutil.copytree(work / "state", folder / "state")
        assert any(path.is_file() for path in (folder / "state").rglob("*")), "the spool is empty"

        reader = stack.enter_context(Gateway(binary, work, store.settings | {"JUDGE": "none"}, writer.key))
        story.read(reader, keys, has_redis=deployment is Fleet)
        write_lines(folder / "exchanges.jsonl", reader.exchanges)
        (release / "openapi.json").write_text(
            json.dumps(undescribed(reader.send("GET /openapi.json"))) + "\n"
        )
        return str(reader.send("GET /metrics"))


def undescribed(schema: Json) -> Json:
    if isinstance(schema, dict):
        prose = [key for key in ("description", "summary") if isinstance(schema.get(key), str)]
        return {key: undescribed(value) for key, value in schema.items() if key not in prose}
    return [undescribed(item) for item in schema] if isinstance(schema, list) else schema


def series(metrics: str) -> list[str]:
    """Each family's type, and each sample's name with the names of its labels."""
    types = re.findall(r"^# TYPE .*", metrics, flags=re.M)
    samples = [re.sub(r'="[^"]*"', "", it) for it in re.findall(r"^(askonce_.*) \S+$", metrics, flags=re.M)]
    return sorted({*types, *samples})


def command_line(binary: Path, command: list[str]) -> Iterator[dict[str, Any]]:
    text = run(binary, *command, "--help")
    flags = re.findall(
        r"^ {2,6}(?:(-\w), )?(--[\w-]+)( <)?(.*(?:\n {8,}.*|\n(?=\n {8,}))*)", text, flags=re.M
    )
    options: list[list[str]] = []
    for short, long, _, about in flags:
        choices = re.search(r"\[possible values: (.*?)\]", about)
        values = choices[1].split(", ") if choices else re.findall(r"^ +- ([\w-]+)", about, flags=re.M)
        options += [[flag] for flag in (short, long) if flag] + [[long, value] for value in values]
    takes_value = [flag for short, long, value, _ in flags for flag in (short, long) if flag and value]
    yield {
        "command": command,
        "complete": [it for it in options if len(it) == 2 or it[0] not in takes_value],
        "take_a_value": takes_value,
        "variables": re.findall(r"\[env: (\w+)", text),
    }
    listed = re.search(r"^Commands:\n((?:  .*\n)+)", text, flags=re.M)
    for name in re.findall(r"^  (\w+)", listed[1] if listed else "", flags=re.M):
        if name != "help":
            yield from command_line(binary, [*command, name])


def check_configs(binary: Path, folder: Path) -> None:
    """Between them, the files must set every key that the release names when it refuses an unknown one."""

    def known(text: str) -> set[str]:
        with tempfile.NamedTemporaryFile("w", suffix=".toml") as file:
            print(text, file=file, flush=True)
            refusal = subprocess.run([binary, "check", "--config", file.name], capture_output=True, text=True)
        names = set(re.findall(r"`(\w+)`", refusal.stderr.partition("expected")[2]))
        assert names, refusal.stderr
        return names

    configs = [tomllib.loads(file.read_text()) for file in folder.glob("*.toml")]
    for section in known("unknown = 1"):
        is_list = section == "models"
        tables = [it.get(section, {}) for it in configs]
        keys = {key for table in tables for entry in (table if is_list else [table]) for key in entry}
        missing = known(f"[[{section}]]\nunknown = 1" if is_list else f"[{section}]\nunknown = 1") - keys
        assert not missing, f"no file in {folder} sets {missing} of [{section}]"


def main() -> None:
    binary, release = (Path(argument).resolve() for argument in sys.argv[1:])
    check_configs(binary, release / "config")
    write_lines(release / "commands.jsonl", list(command_line(binary, [])))
    # On the real clock, as no certificate lasts until 2100.
    with tempfile.TemporaryDirectory() as empty:
        print("fetching the embedder")
        Gateway(binary, Path(empty), {"ASKONCE_SERVER__LISTEN": "127.0.0.1:0"}).kill()
    for deployment in (Embedded, Fleet):
        metrics = record_store(binary, deployment, release)
    (release / "metrics.txt").write_text("\n".join(series(metrics)) + "\n")


if __name__ == "__main__":
    main()
