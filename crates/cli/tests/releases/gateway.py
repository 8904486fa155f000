"""A running release, and the record of what it replied."""

import json
import os
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any, Self
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

Json = Any


def fetch(method: str, url: str, body: Json = None, key: str = "") -> tuple[int, Any, Json]:
    data = None if body is None else (body if isinstance(body, str) else json.dumps(body)).encode()
    headers = {"authorization": f"Bearer {key}", "content-type": "application/json"}
    try:
        response = build_opener(ProxyHandler({})).open(Request(url, data, headers, method=method), timeout=90)
    except HTTPError as refusal:
        response = refusal
    with response:
        text = response.read().decode()
    is_json = response.headers.get_content_type() == "application/json"
    return response.status, response.headers, json.loads(text) if is_json else text


class Model(ThreadingHTTPServer):
    """Gives the texts that it is told to, and then the last of them again."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Completion)
        self.script(())
        Thread(target=self.serve_forever, daemon=True).start()

    def script(self, texts: tuple[str, ...]) -> None:
        self.texts, self.calls = texts, 0


class Completion(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        self.server.calls += 1
        message = {"role": "assistant", "content": self.server.texts[: self.server.calls][-1]}
        usage = {
            "prompt_tokens": 100,
            "completion_tokens": 20,
            "prompt_tokens_details": {"cached_tokens": 40},
        }
        completion = {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}], "usage": usage}
        self.send_response_only(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(completion).encode())


class Gateway:
    def __init__(self, binary: Path, folder: Path, environment: dict[str, str], key: str = "") -> None:
        self.key = key
        self.model = Model()
        self.exchanges: list[Json] = []
        proxy = f"http://127.0.0.1:{self.model.server_port}"
        environment = os.environ | environment | {"HTTP_PROXY": proxy, "RUST_LOG": "warn"}
        self.process = subprocess.Popen(
            [binary, "serve"], cwd=folder, env=environment, stdout=subprocess.PIPE, text=True
        )
        for line in self.process.stdout or []:
            if line.startswith("admin key: "):
                self.key = line.split()[-1]
            if line.startswith("listening on "):
                self.url = line.split()[-1]
                return
        raise RuntimeError("the gateway did not start")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def send(self, route: str, body: Json = None, *model_says: str, key: str = "") -> Json:
        """Must succeed. Returns once the background work that it set off is done."""
        self.model.script(model_says)
        method, path = route.split()
        status, _, reply = fetch(method, self.url + path, body, key or self.key)
        assert status < 300, (route, body, reply)
        self.settle()
        return reply

    def settle(self) -> None:
        fetch("GET", self.url + "/admin/backlog?wait=60s", key=self.key)

    def record(self, route: str, body: Json = None, *model_says: str, key: str = "", gives: str = "") -> Json:
        """`gives` is the status of a refusal, or the tier and reason of an answer."""
        self.settle()
        self.model.script(model_says)
        method, path = route.split()
        status, headers, reply = fetch(method, self.url + path, body, key or self.key)
        names = ["x-cache", "x-askonce-tier", "x-askonce-reason", "x-askonce-degraded", "x-askonce-action"]
        shown = {name: headers[name] for name in names if name in headers}
        outcome = f"{shown.get('x-askonce-tier', '')} {shown.get('x-askonce-reason', '')}".strip()
        assert (outcome if status < 300 else str(status)) == gives, (route, body, status, outcome, reply)
        if status >= 300:
            reply = {"error": {"code": reply["error"]["code"]}}
        elif outcome:
            # These come from the moment, the provider or the matcher, and not from the store.
            for field in ["id", "created", "usage"]:
                reply.pop(field, None)
            reply.get("cache", {}).pop("confidence", None)
        self.exchanges.append(
            {"route": route, "body": body, "key": key or self.key, "model_says": model_says}
            | {"status": status, "headers": shown, "reply": reply, "calls": self.model.calls}
        )
        return reply
