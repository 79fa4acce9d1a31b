"""A scripted client of `skerry lsp`."""

import json
import os
import select
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import SKERRY

Json = dict[str, Any]


def point(text: str, offset: int) -> Json:
    line = text[:offset].rsplit("\n", 1)[-1]
    return {"line": text.count("\n", 0, offset), "character": len(line.encode("utf-16-le")) // 2}


def edited(text: str, edits: list[Json]) -> str:
    def offset(at: Json) -> int:
        lines = text.split("\n")
        start = lines[at["line"]].encode("utf-16-le")[:2 * at["character"]].decode("utf-16-le")
        return sum(len(line) + 1 for line in lines[:at["line"]]) + len(start)

    spans = [(offset(e["range"]["start"]), offset(e["range"]["end"]), e["newText"]) for e in edits]
    for start, end, new in sorted(spans, reverse=True):
        text = text[:start] + new + text[end:]
    return text


class Editor:
    def __init__(self, folder: Path, *options: object, settings: Json | None = None) -> None:
        self.process = subprocess.Popen([SKERRY, "lsp", *map(str, options)], stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, bufsize=0)
        self.pending = b""
        self.texts: dict[Path, str] = {}
        self.versions: dict[Path, int] = {}
        self.published: dict[str, Json] = {}
        self.answers: dict[object, Json] = {}
        self.warnings: list[str] = []
        self.count = self.refreshes = 0
        self.capabilities = self.ask("initialize", {
            "rootUri": folder.as_uri(), "initializationOptions": settings,
            "capabilities": {"workspace": {"inlayHint": {"refreshSupport": True}}}})["capabilities"]
        self.tell("initialized", {})

    def send(self, body: bytes) -> None:
        data = memoryview(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        while data:
            data = data[self.process.stdin.write(data):]

    def tell(self, method: str, parameters: object, **more: object) -> None:
        self.send(json.dumps({"jsonrpc": "2.0", "method": method, "params": parameters,
                              **more}).encode())

    def receive(self, deadline: float) -> None:
        while True:
            header, found, rest = self.pending.partition(b"\r\n\r\n")
            if found and len(rest) >= (length := int(header.split(b":")[1])):
                break
            stream = self.process.stdout
            if not select.select([stream], [], [], max(deadline - time.monotonic(), 0))[0]:
                raise TimeoutError(f"the server is silent; it last published {self.published}")
            data = os.read(stream.fileno(), 1 << 20)
            assert data, "the server has ended"
            self.pending += data
        message, self.pending = json.loads(rest[:length]), rest[length:]
        if message.get("method") == "textDocument/publishDiagnostics":
            self.published[message["params"]["uri"]] = message["params"]
        elif message.get("method") == "window/showMessage":
            self.warnings.append(message["params"]["message"])
        elif "method" in message:
            self.refreshes += 1
            self.send(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": None}).encode())
        else:
            self.answers[message["id"]] = message

    def wait(self, condition: Callable[[], object], seconds: float = 300) -> None:
        """The condition may itself ask the server, and so take in messages."""
        deadline = time.monotonic() + seconds
        while True:
            before = (dict(self.published), self.refreshes)
            if condition():
                return
            if before == (self.published, self.refreshes):
                self.receive(deadline)

    def answer(self, method: str, parameters: object) -> Json:
        self.count += 1
        number = self.count
        self.tell(method, parameters, id=number)
        self.wait(lambda: number in self.answers)
        return self.answers.pop(number)

    def ask(self, method: str, parameters: object) -> Any:
        answer = self.answer(method, parameters)
        assert "result" in answer, answer
        return answer["result"]

    def open(self, path: Path, text: str | None = None) -> None:
        self.texts[path] = path.read_text() if text is None else text
        self.versions[path] = 1
        self.tell("textDocument/didOpen", {"textDocument": {
            "uri": path.as_uri(), "languageId": "skerry", "version": 1, "text": self.texts[path]}})

    def replace(self, path: Path, old: str, new: str) -> None:
        text = self.texts[path]
        start = text.index(old)
        self.texts[path] = text.replace(old, new, 1)
        self.versions[path] += 1
        span = {"start": point(text, start), "end": point(text, start + len(old))}
        self.tell("textDocument/didChange", {
            "textDocument": {"uri": path.as_uri(), "version": self.versions[path]},
            "contentChanges": [{"range": span, "text": new}]})

    def at(self, path: Path, marked: str, **more: object) -> Json:
        """The parameters for the place of the `|` in some text of the file."""
        offset = self.texts[path].index(marked.replace("|", "")) + marked.index("|")
        return {"textDocument": {"uri": path.as_uri()}, "position": point(self.texts[path], offset),
                **more}

    def diagnostics(self, path: Path) -> list[Json] | None:
        """None until there are some for the latest text."""
        latest = self.published.get(path.as_uri(), {})
        is_current = latest and latest.get("version") == self.versions.get(path)
        return latest["diagnostics"] if is_current else None

    def wait_for(self, path: Path, words: str) -> Json:
        def found() -> list[Json]:
            return [entry for entry in self.diagnostics(path) or [] if words in entry["message"]]

        self.wait(found)
        return found()[0]

    def hints(self, path: Path) -> dict[int, str]:
        everything = {"start": point("", 0), "end": point(self.texts[path], len(self.texts[path]))}
        hints = self.ask("textDocument/inlayHint",
                         {"textDocument": {"uri": path.as_uri()}, "range": everything})
        return {hint["position"]["line"]: hint["label"] for hint in hints}

    def verdict(self, path: Path, words: str) -> str:
        """Waits for that of the rule on the line that holds the words."""
        line = point(self.texts[path], self.texts[path].index(words))["line"]
        self.wait(lambda: self.diagnostics(path) is not None)
        self.wait(lambda: not self.hints(path).get(line, "...").endswith("..."))
        return self.hints(path)[line]

    def close(self) -> int:
        if self.process.poll() is None:
            self.ask("shutdown", None)
            self.tell("exit", None)
        self.process.communicate(timeout=60)
        return self.process.returncode
