"""The collections and their files.

An event only says where to look. What is stored is always what HDFS has now, so an event may come twice or late.
"""

from __future__ import annotations

import json
import posixpath
import re
import subprocess
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ...plugins.module_utils import ranger_plugin
from ...plugins.module_utils.collection import in_force
from ...plugins.module_utils.process import Refusal, run
from ...plugins.module_utils.webhdfs import KEYTAB, FileSystem, Missing, Status, is_folder
from . import audiences
from .store import Attributes, Store

_JAVA_OPTIONS = ("-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Djava.net.preferIPv4Stack=true")
_BEING_COPIED = "._COPYING_"  # Hadoop's shell writes under this ending, and then renames


class HdfsSource:
    kinds = ("collection", "file")

    def __init__(self, store: Store, settings: dict[str, Any]) -> None:
        self._store, self._settings = store, settings
        self._files = FileSystem(settings["url"], settings["principal"])
        self._collections: dict[str, Attributes] = store.recall("collections", {})
        self._closed: list[str] = store.recall("closed", ["*"])  # for as long as Ranger's policies cannot be read

    def follow(self, working: Callable[[], None]) -> None:
        # A namespace that was made anew numbers its transactions from the start.
        namespace = re.findall("clusterID=(.*)", Path(self._settings["version_file"]).read_text())
        position = self._store.recall("position") if self._store.recall("namespace") == namespace else -1
        classpath = f"{self._settings['inotify']}:{run('hadoop', 'classpath').stdout.strip()}"
        command = [self._settings["java"], *_JAVA_OPTIONS, "-classpath", classpath, "Inotify"]
        command += [self._settings["principal"], KEYTAB, str(position)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as java:
            assert java.stdout
            try:
                for news in map(json.loads, java.stdout):
                    working()
                    self._follow_rules(everything=news["gap"])
                    for path in news["paths"]:
                        self._look_at(path.rstrip("/"))
                    if news["gap"] or news["position"] != position:
                        self._store.note("position", position := news["position"])
                        self._store.note("namespace", namespace)
                    self._store.commit_whole()
            finally:
                java.kill()
        raise Refusal("The NameNode does not tell its changes.")

    def _follow_rules(self, everything: bool) -> None:
        """Go through the collections for which the file, or Ranger, now says something else."""
        if (closed := ranger_plugin.closed_paths()) is not None:
            self._closed = closed
        before = self._collections
        listed = {found.path: {"collection": found.name, "key": found.key, "listed": True} for found in in_force()}
        # A folder that has left the file keeps its files, and so their entries keep what admins have added to them.
        left = {
            path: {**rules, "listed": False}
            for path, rules in before.items()
            if rules and path not in listed and not any(_overlap(path, other) for other in listed)
        }
        self._collections = {
            path: {**rules, "closed": [pattern for pattern in self._closed if _may_match_in(path, pattern)]}
            for path, rules in (left | listed).items()
        }
        every = {*before, *self._collections}
        if not (due := [path for path in every if everything or before.get(path) != self._collections.get(path)]):
            return
        self._store.note("collections", before | {path: {} for path in due})  # in case this is cut short
        folders = [
            (path, _described(path, rules, rules["collection"]))
            for path, rules in self._collections.items()
            if rules["listed"]
        ]
        self._store.replace("collection", "", folders)
        for path in due:
            self._look_at(path)
        self._store.note("collections", self._collections)
        self._store.note("closed", self._closed)

    def _look_at(self, path: str) -> None:
        if not path.endswith(_BEING_COPIED):
            self._store.replace("file", path, self._files_at(path))

    def _files_at(self, path: str) -> Iterator[tuple[str, Attributes]]:
        for folder, rules in self._collections.items():
            if _overlap(path, folder):
                start = max(path, folder, key=len)
                with suppress(Missing):
                    yield from self._walk(start, self._files("GET", start, "GETFILESTATUS")["FileStatus"], rules)

    def _walk(self, path: str, status: Status, rules: Attributes) -> Iterator[tuple[str, Attributes]]:
        listings = [iter([(path, status)])]  # not recursion: HDFS allows deeper folders than Python does calls
        while listings:
            for path, status in listings[-1]:
                if is_folder(status):
                    listings.append(self._files.children(path))
                    break
                if not path.endswith(_BEING_COPIED):
                    facts = {"owner": status["owner"], "size": status["length"], "modified": status["modificationTime"]}
                    yield path, _described(path, rules, posixpath.basename(path)) | facts
            else:
                listings.pop()


def _overlap(one: str, other: str) -> bool:
    return f"{one}/".startswith(f"{other}/") or other.startswith(f"{one}/")


def _described(path: str, rules: Attributes, name: str) -> Attributes:
    is_closed = any(fnmatchcase(path, pattern.replace("[", "[[]")) for pattern in rules["closed"])
    audience = audiences.ADMINS if is_closed else audiences.of_collection(rules["key"])
    return {"name": name, "path": path, "collection": rules["collection"], "audience": audience}


def _may_match_in(folder: str, pattern: str) -> bool:
    fixed = re.split(r"[*?]", pattern)[0]
    return folder.startswith(fixed) or fixed.startswith(f"{folder}/")
