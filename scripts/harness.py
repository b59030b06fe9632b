"""Builds the host, and drives it, for the scripts that measure it."""

import contextlib
import json
import os
import queue
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PATIENCE = 60


class Kit:
    """The binary, and a compiler of plugins for it."""

    def __init__(self, profile: str, scratch: Path) -> None:
        self.scratch = scratch
        self.level = "0" if profile == "dev" else "3"
        command = ["cargo", "build", "--profile", profile, "-p", "rekindle-cli"]
        if profile == "dev":
            # Any other choice of packages would compile again what the tests have.
            command = ["cargo", "test", "--workspace", "--no-run"]
        command.append("--message-format=json-render-diagnostics")
        built = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True)
        messages = [json.loads(line) for line in built.stdout.splitlines()]
        artifacts = [it for it in messages if it["reason"] == "compiler-artifact"]
        artifacts = [it for it in artifacts if not it["profile"]["test"]]
        programs = [it for it in artifacts if it["executable"]]
        binary = next(it["executable"] for it in programs if it["target"]["name"] == "rekindle")
        # A copy, so that another build cannot replace it during the run.
        self.binary = shutil.copy(binary, scratch)

        def rlib(name: str) -> Path:
            files = (it["filenames"] for it in artifacts if it["target"]["name"] == name)
            return Path(next(file for each in files for file in each if file.endswith(".rlib")))

        self.api, self.serde = rlib("rekindle_api"), rlib("serde")

    def plugin(self, name: str, source: str, *settings: str) -> bytes:
        file, library = self.scratch / f"{name}.rs", self.scratch / f"lib{name}.so"
        file.write_text(source)
        command = ["rustc", str(file), "-o", str(library), "--edition=2024", "--crate-type=cdylib"]
        command += [f"-Copt-level={self.level}", "-Cdebuginfo=line-tables-only"]
        command += [f"--extern=rekindle_api={self.api}", f"-Ldependency={self.api.parent}"]
        command += [f"--extern=serde={self.serde}"]
        command += ["--cap-lints=allow", *(f"--cfg={setting}" for setting in settings)]
        subprocess.run(command, cwd=ROOT, check=True)
        return library.read_bytes()


class Host:
    """A running host, in a folder of its own."""

    def __init__(
        self, kit: Kit, plugins: dict[str, bytes], *flags: str, entities: int = 10_000
    ) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=kit.scratch))
        self.write("assets/first.level", b"")
        self.runtime = self.folder / "runtime"
        for name, content in plugins.items():
            self.install(name, content)
        variables = {"REKINDLE_RUNTIME_DIR": str(self.runtime), "ENTITIES": str(entities)}
        variables |= {"RUST_BACKTRACE": "1", "RUST_LOG": "info"}
        with open(self.folder / "stderr", "wb") as errors:
            self.process = subprocess.Popen(
                [kit.binary, "run", "--headless", "--json", "--control", "control", *flags],
                cwd=self.folder,
                env=os.environ | variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
            )
        self.events: queue.Queue[dict[str, Any] | None] = queue.Queue()
        self.recent: list[dict[str, Any]] = []
        # All but routine logs.
        self.notable: list[dict[str, Any]] = []
        self.recoveries = 0
        threading.Thread(target=self.listen, daemon=True).start()

    def __enter__(self) -> "Host":
        try:
            self.pid: int = self.wait("ready")["pid"]
        except BaseException:
            self.process.kill()
            raise
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if failure:
                errors = (self.folder / "stderr").read_text()[-2000:]
                print(*self.recent, errors, sep="\n", file=sys.stderr)
            else:
                if self.process.poll() is None:
                    self.ctl("quit")
                require(self.process.wait(PATIENCE) == 0, "the host exits with 0")
                require(not any(self.runtime.iterdir()), "the host leaves no files")
        finally:
            self.process.kill()

    def listen(self) -> None:
        assert self.process.stdout
        for line in self.process.stdout:
            event = json.loads(line) | {"time": time.time()}
            self.recent = [*self.recent[-20:], event]
            self.recoveries += event["event"] == "recovered"
            if event["event"] in ("recovered", "renewed"):
                self.pid = event["pid"]
            if event["event"] != "log" or event["level"] in ("warn", "error"):
                self.notable.append(event)
            self.events.put(event)
        self.events.put(None)

    def wait(self, *kinds: str, **fields: str) -> dict[str, Any]:
        while event := self.events.get(timeout=PATIENCE):
            if event["event"] in kinds and fields.items() <= event.items():
                return event
        sys.exit(f"the host ended before {kinds}")

    def ctl(self, command: str, **arguments: object) -> Any:
        with socket.socket(socket.AF_UNIX) as client:
            client.settimeout(PATIENCE)
            client.connect(str(self.folder / "control"))
            client.sendall(json.dumps({"command": command, **arguments}).encode() + b"\n")
            reply = json.loads(client.makefile().readline())
        require(reply["ok"], f"`{command}` succeeds: {reply}")
        return reply["result"]

    def write(self, name: str, content: bytes) -> None:
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / "draft").write_bytes(content)
        (self.folder / "draft").rename(self.folder / name)

    def install(self, name: str, content: bytes) -> None:
        self.write(f"plugins/lib{name}.so", content)

    def footprint(self) -> dict[str, int]:
        """What the game holds once old builds have had time to leave."""
        time.sleep(1)
        process = Path(f"/proc/{self.pid}")
        maps = (process / "maps").read_text().splitlines()

        def least(measure: Callable[[], int]) -> int:
            # A checkpoint that is being written has a descriptor and a file of its own.
            samples = []
            for _ in range(15):
                time.sleep(0.05)
                samples.append(measure())
            return min(samples)

        return {
            "images": len({line.split()[5] for line in maps if ".build-" in line}),
            "mappings": len(maps),
            "descriptors": least(lambda: len(os.listdir(process / "fd"))),
            "threads": least(lambda: len(os.listdir(process / "task"))),
            "files": least(lambda: sum(len(files) for *_, files in os.walk(self.runtime))),
            "memory": least(lambda: memory(self.pid, "RssAnon")),
        }


def memory(pid: int, field: str, file: str = "status") -> int:
    lines = Path(f"/proc/{pid}/{file}").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))


def busy(*pids: int) -> float:
    """The processor time that these processes' threads have had, in seconds."""
    threads = [it for pid in pids for it in Path(f"/proc/{pid}/task").iterdir()]
    nanoseconds = 0
    for thread in threads:
        # One that served a client may have ended meanwhile.
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            nanoseconds += int((thread / "schedstat").read_text().split()[0])
    return nanoseconds / 1e9


def require(holds: bool, what: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {what}")


MISSED: list[str] = []


def figure(what: str, value: float, limit: float | None = None, unit: str = "") -> None:
    missed = limit is not None and value > limit
    MISSED.extend([f"{what.strip()}: {value:.4g} {unit}"] * missed)
    verdict = "" if limit is None else f"{'MISSED: ' * missed}at most {limit:g} {unit}"
    print(f"  {what:<48}{value:>10.4g} {unit:<6} {verdict}".rstrip(), flush=True)
