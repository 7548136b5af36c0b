"""Hue logs the addresses that it calls and is called at, and some of those open files or sign in."""

import logging
import re

_SECRET = re.compile(r"\b(delegation|code)=[^&\s]+")


class Redacted(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _SECRET.sub(r"\1=...", super().format(record))
