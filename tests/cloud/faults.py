"""The trouble that tests have ordered for the APIs' clients."""

import re
import threading
import uuid
from dataclasses import dataclass
from http import HTTPStatus


@dataclass
class Fault:
    status: HTTPStatus
    method: re.Pattern
    path: re.Pattern
    times: int


class Faults:
    def __init__(self):
        self._faults = {}
        self._page_size = None
        self._lock = threading.Lock()

    def add(self, status, method, path, times):
        name = uuid.uuid4().hex
        with self._lock:
            self._faults[name] = Fault(HTTPStatus(status), re.compile(method), re.compile(path), times)
        return name

    def remove(self, fault):
        with self._lock:
            del self._faults[fault]

    def limit_pages(self, items):
        self._page_size = items

    def treatment(self, method, path):
        """Say how to answer a request, and use up the fault that it meets."""
        with self._lock:
            for fault in self._faults.values():
                if fault.times and fault.method.fullmatch(method) and fault.path.search(path):
                    fault.times -= 1
                    return {"status": fault.status, "page_size": self._page_size}
        return {"status": None, "page_size": self._page_size}
