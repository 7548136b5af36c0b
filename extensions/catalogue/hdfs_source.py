"""The collections and their files.

An event only says where to look. What is stored is always what HDFS has now, so an event may come twice or late.
"""

from __future__ import annotations

import json
import posixpath
import re
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ...plugins.module_utils import ranger_plugin
from ...plugins.module_utils.collection import in_force
from ...plugins.module_utils.process import Refusal, run
from ...plugins.module_utils.webhdfs import KEYTAB, FileSystem, Missing, Status, Unspeakable, is_folder
from . import audiences
from .store import Attributes, Store

_LISTED_FOR_THE_COST_OF_ONE = 30
_JAVA_OPTIONS = ("-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Djava.net.preferIPv4Stack=true")


class HdfsSource:
    kinds = ("collection", "file")

    def __init__(self, store: Store, settings: dict[str, Any]) -> None:
        self._store, self._settings = store, settings
        self._files = FileSystem(settings["namenodes"], settings["principal"])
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
                    self._follow_rules(everything=news["gap"])
                    self._look_at([path.rstrip("/") for path in news["paths"] if not _is_being_copied(path)])
                    if news["gap"] or news["position"] != position:
                        self._store.note("position", position := news["position"])
                        self._store.note("namespace", namespace)
                    self._store.commit() if news["more"] else self._store.commit_caught_up()
                    working()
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
            path: {"collection": rules["collection"], "key": rules["key"], "listed": False}
            for path, rules in before.items()
            if path not in listed and not any(_overlap(path, other) for other in listed)
        }
        self._collections = {
            path: {**rules, "closed": [pattern for pattern in self._closed if _may_match_in(path, pattern)]}
            for path, rules in (left | listed).items()
        }
        every = {*before, *self._collections}
        if not (due := [path for path in every if everything or before.get(path) != self._collections.get(path)]):
            return
        known = before | self._collections  # noted first, since the walks may be cut short
        self._store.note("collections", known | {path: {**known[path], "due": True} for path in due})
        folders = [
            (path, _described(path, rules, rules["collection"]))
            for path, rules in self._collections.items()
            if rules["listed"]
        ]
        self._store.replace("collection", "", folders)
        self._look_at(due)
        self._store.note("collections", self._collections)
        self._store.note("closed", self._closed)

    def _look_at(self, paths: list[str]) -> None:
        starts = {path: self._starts(path) for path in paths}
        # All are asked for first, so that the store is not locked meanwhile.
        statuses = self._statuses(start for found in starts.values() for start in found)
        for path, found in starts.items():
            walks = (self._walk(start, statuses[start], rules) for start, rules in found.items() if start in statuses)
            self._store.replace("file", path, chain.from_iterable(walks))

    def _starts(self, path: str) -> dict[str, Attributes]:
        """Return the path if it is in a collection, or else the collections below it, each with its rules."""
        overlapping = (folder for folder in self._collections if _overlap(path, folder))
        return {max(path, folder, key=len): self._collections[folder] for folder in overlapping}

    def _statuses(self, paths: Iterable[str]) -> dict[str, Status]:
        by_folder = defaultdict(set)
        found: dict[str, Status] = {}
        for path in paths:
            by_folder[posixpath.dirname(path)].add(path)
        for folder, wanted in by_folder.items():
            if len(wanted) >= _LISTED_FOR_THE_COST_OF_ONE:
                listing = islice(self._children(folder), len(wanted) * _LISTED_FOR_THE_COST_OF_ONE)
                found.update(child for child in listing if child[0] in wanted)
            for path in wanted.difference(found):
                with suppress(Missing), _leaving_out(path):
                    found[path] = self._files("GET", path, "GETFILESTATUS")["FileStatus"]
        return found

    def _children(self, folder: str) -> Iterator[tuple[str, Status]]:
        with _leaving_out(folder):
            yield from (child for child in self._files.children(folder) if not _is_being_copied(child[0]))

    def _walk(self, path: str, status: Status, rules: Attributes) -> Iterator[tuple[str, Attributes]]:
        listings = [iter([(path, status)])]  # not recursion: HDFS allows deeper folders than Python does calls
        while listings:
            for path, status in listings[-1]:
                if is_folder(status):
                    listings.append(self._children(path))
                    break
                facts = {"owner": status["owner"], "size": status["length"], "modified": status["modificationTime"]}
                yield path, _described(path, rules, posixpath.basename(path)) | facts
            else:
                listings.pop()


@contextmanager
def _leaving_out(path: str) -> Iterator[None]:
    try:
        yield
    except Unspeakable:
        print(f"{path[:200]!r} is left out: WebHDFS does not take that path.")


def _is_being_copied(path: str) -> bool:
    return "._COPYING_/" in f"{path}/"  # Hadoop's shell writes under this ending, and then renames


def _overlap(one: str, other: str) -> bool:
    return f"{one}/".startswith(f"{other}/") or other.startswith(f"{one}/")


def _described(path: str, rules: Attributes, name: str) -> Attributes:
    is_closed = any(fnmatchcase(path, pattern.replace("[", "[[]")) for pattern in rules["closed"])
    audience = audiences.ADMINS if is_closed else audiences.of_collection(rules["key"])
    return {"name": name, "collection": rules["collection"], "audience": audience}


def _may_match_in(folder: str, pattern: str) -> bool:
    fixed = re.split(r"[*?]", pattern)[0]
    return folder.startswith(fixed) or fixed.startswith(f"{folder}/")
