"""Lets the running CKAN say what site_setup would change, which saves the seconds that loading another takes."""

import json
import socketserver
import sys
import threading
from pathlib import Path
from typing import Any

from ckan import model
from ckanext.dms import migrations, site_setup

_SOCKET = Path("/run/ckan/comparer/socket")


def serve(app: Any) -> None:
    class Comparison(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            try:
                with app._wsgi_app.test_request_context():
                    changes = _changes(json.load(self.rfile))
            finally:
                model.Session.remove()  # CKAN does so only after a real request, and a transaction would stay open
            self.wfile.write(json.dumps(changes).encode())

    _SOCKET.parent.mkdir(mode=0o700, exist_ok=True)
    _SOCKET.unlink(missing_ok=True)
    server = socketserver.UnixStreamServer(str(_SOCKET), Comparison)
    threading.Thread(target=server.serve_forever, args=[None], daemon=True).start()


def _changes(wanted: dict[str, Any]) -> list[dict[str, str]] | None:
    """Return None if only a CKAN that is loaded anew can tell."""
    if not Path(wanted["python"]).is_relative_to(sys.prefix) or not migrations.are_done() or site_setup.solr_problem():
        return None
    return [change for step in site_setup.steps(wanted) for change in step.listed()]
