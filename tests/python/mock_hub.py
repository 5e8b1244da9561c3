"""As much of the Hugging Face Hub as a download needs, on this machine."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

NAME = "someone/tiny"


class Hub(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.commits: dict[str, dict[str, bytes]] = {}
        self.branches: dict[str, str] = {}
        self.requests = 0
        self.downloads: list[str] = []
        self.stall = ""  # a file that stops half way, until `resume`
        self.stalled, self.resume = threading.Event(), threading.Event()

    def publish(self, files: dict[str, bytes], branch: str = "main") -> str:
        commit = hashlib.sha1(str(len(self.commits)).encode()).hexdigest()
        self.commits[commit], self.branches[branch] = dict(files), commit
        return commit

    def stop(self) -> None:
        self.resume.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    server: Hub

    def do_HEAD(self) -> None:
        self.do_GET()

    def do_GET(self) -> None:
        hub, path = self.server, unquote(urlsplit(self.path).path)
        hub.requests += 1
        if info := re.fullmatch(f"/api/models/{NAME}(?:/revision/(.+))?", path):
            commit = hub.branches.get(info[1] or "main", info[1])
            if commit in hub.commits:
                siblings = [{"rfilename": name} for name in hub.commits[commit]]
                return self.reply(
                    json.dumps({"id": NAME, "sha": commit, "siblings": siblings}).encode(), commit
                )
        if file := re.fullmatch(f"/{NAME}/resolve/([0-9a-f]+)/(.+)", path):
            if self.command == "GET":
                hub.downloads.append(file[2])
            return self.reply(hub.commits[file[1]][file[2]], file[1], stall=file[2] == hub.stall)
        return self.send_error(404)

    def reply(self, body: bytes, commit: str, stall: bool = False) -> None:
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{hashlib.sha1(body).hexdigest()}"')
        self.send_header("X-Repo-Commit", commit)
        self.end_headers()
        if self.command == "HEAD":
            return
        self.wfile.write(body[: len(body) // 2])
        if stall:
            self.server.stalled.set()
            self.server.resume.wait()
        else:
            self.wfile.write(body[len(body) // 2 :])

    def log_message(self, *_: object) -> None:
        pass
