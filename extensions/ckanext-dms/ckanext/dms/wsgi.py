"""uWSGI's entry point. CKAN's wheel has none."""

import os

import uwsgi
from ckan.cli import CKANConfigLoader
from ckan.config.middleware import make_app
from ckanext.dms import comparer

application = make_app(CKANConfigLoader(os.environ["CKAN_INI"]).get_config())
if uwsgi.worker_id() == 1:
    comparer.serve(application)
