"""Connects the extension to CKAN."""

from typing import Any

import ckan.plugins as plugins
from ckanext.dms import acting_for, downloads, forms, gate, loader_status, solr_login, uploads


class DmsPlugin(plugins.SingletonPlugin):
    plugins.implements(plugins.IActions)
    plugins.implements(plugins.IAuthenticator, inherit=True)
    plugins.implements(plugins.IBlueprint)
    plugins.implements(plugins.IConfigDeclaration)
    plugins.implements(plugins.IConfigurer)
    plugins.implements(plugins.IMiddleware, inherit=True)
    plugins.implements(plugins.IUploader, inherit=True)

    def declare_config_options(self, declaration: Any, key: Any) -> None:
        declaration.declare("dms.empty", "")
        declaration.declare("dms.transfers_secret", "")

    def identify_user(self, user_id: str | None = None) -> Any:
        return acting_for.identify()

    def update_config(self, config: Any) -> None:
        solr_login.keep_out_of_urls()

    def get_actions(self) -> dict[str, Any]:
        return {"xloader_status": loader_status.without_token}

    def get_blueprint(self) -> Any:
        return gate.blueprint

    def make_middleware(self, app: Any, config: Any) -> Any:
        app.request_class = type("Request", (app.request_class,), {"form_data_parser_class": forms.FormParser})
        app.after_request(downloads.hand_to_nginx)
        app.after_request(downloads.keep_out_of_shared_caches)
        return app

    def get_resource_uploader(self, data_dict: dict[str, Any]) -> uploads.LinkingUpload:
        return uploads.LinkingUpload(data_dict)

    def get_uploader(self, upload_to: str, old_filename: str | None = None) -> None:
        return None
