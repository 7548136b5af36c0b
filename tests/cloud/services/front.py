"""WSGI middleware before each API: the access log, and the faults that tests order."""

import json
import time
from http import HTTPStatus

from oslo_config import cfg
from tests.cloud.layout import ACCESS_LOG, AUTH_URL, CLIENTS, CLOUD

from dmsctl.lab.client import request

_PAGE_SIZE_OPTIONS = {
    "nova": {"name": "max_limit", "group": "api"},
    "neutron": {"name": "pagination_max_limit"},
    "cinder": {"name": "osapi_max_limit"},
}
_FAULT_HEADERS = {
    HTTPStatus.UNAUTHORIZED: [("WWW-Authenticate", f'Keystone uri="{AUTH_URL}"')],
    HTTPStatus.TOO_MANY_REQUESTS: [("Retry-After", "1")],
}


class Front:
    def __init__(self, service, application):
        self._service, self._application = service, application
        self._log = ACCESS_LOG.open("ab", buffering=0)  # one write a line keeps the processes' lines whole
        self._page_size = None

    def __call__(self, environ, start_response):
        method, path, started = environ["REQUEST_METHOD"], environ["REQUEST_URI"], time.time()
        from_client = environ["REMOTE_ADDR"] == CLIENTS

        def log_and_respond(status, *rest):
            entry = {
                "time": round(started, 3),
                "caller": "client" if from_client else "service",
                "service": self._service,
                "method": method,
                "path": path,
                "status": int(status[:3]),
                "seconds": round(time.time() - started, 3),
                "user_agent": environ.get("HTTP_USER_AGENT", ""),
            }
            self._log.write(json.dumps(entry).encode() + b"\n")
            return start_response(status, *rest)

        if from_client:
            treatment = request(CLOUD, "treatment", method=method, path=path)
            self._limit_pages(treatment["page_size"])
            if treatment["status"]:
                return _refuse(HTTPStatus(treatment["status"]), log_and_respond)
        return self._application(environ, log_and_respond)

    def _limit_pages(self, size):
        if size != self._page_size and (option := _PAGE_SIZE_OPTIONS.get(self._service)):
            if size:
                cfg.CONF.set_override(override=size, **option)
            else:
                cfg.CONF.clear_override(**option)
            self._page_size = size


def _refuse(status, start_response):
    body = json.dumps({"error": {"code": status, "title": status.phrase, "message": "A test ordered this."}}).encode()
    headers = [("Content-Type", "application/json"), ("Content-Length", str(len(body)))]
    start_response(f"{status.value} {status.phrase}", headers + _FAULT_HEADERS.get(status, []))
    return [body]
