"""Migrates Hue's database and serves Hue. Its own server has no Unix socket, and kills processes by name at start."""

import json
import logging
import os
from pathlib import Path
from typing import Any

from configobj import ConfigObj
from gunicorn.app.base import BaseApplication

SETTINGS = json.loads(Path("/etc/hue/hue.json").read_bytes())


def write_ini() -> None:
    (folder := Path(os.environ["HUE_CONF_DIR"])).mkdir(mode=0o700, exist_ok=True)
    with (folder / "hue.ini").open("wb") as file:
        ConfigObj(SETTINGS["ini"], encoding="utf-8", interpolation=False).write(file)


def load_hue() -> Any:
    os.environ["DJANGO_SETTINGS_MODULE"] = "desktop.settings"
    import django
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application
    from django.db import connections

    django.setup()
    logging.disable(logging.WARNING)  # Hue warns at nearly every request, whatever log.conf says
    call_command("migrate", interactive=False, verbosity=0)

    from dms_hue import failover, files, pages, sign_in

    failover.install(SETTINGS["namenodes"])
    files.install()
    pages.install()
    sign_in.install(SETTINGS["subject_prefix"])
    application = get_wsgi_application()
    connections.close_all()  # the workers must not share one
    return application


class Server(BaseApplication):
    def load_config(self) -> None:
        options = {
            "bind": "unix:/run/hue/http.sock",
            "umask": 0o111,  # the socket gives a caller no more than the site does
            "preload_app": True,
            "worker_class": "gthread",
            "workers": SETTINGS["workers"],
            "threads": SETTINGS["threads"],
            "limit_request_line": 8190,
            "graceful_timeout": 10,
            "post_worker_init": lambda worker: os.umask(0o077),
        }
        for key, value in options.items():
            self.cfg.set(key, value)

    def load(self) -> Any:
        return load_hue()


if __name__ == "__main__":
    write_ini()
    Server().run()
