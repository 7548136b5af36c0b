"""CKAN puts Solr's password in the URL, and pysolr quotes the URL in errors that reach logs and users."""

from typing import Any

import pysolr
from requests.utils import get_auth_from_url, urldefragauth


class _Solr(pysolr.Solr):
    def __init__(self, url: str, **options: Any) -> None:
        super().__init__(urldefragauth(url), **{"auth": get_auth_from_url(url), **options})


def keep_out_of_urls() -> None:
    pysolr.Solr = _Solr
