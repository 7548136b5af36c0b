"""Connects the extension to CKAN."""

from typing import Any

import ckan.plugins as plugins
import ckan.plugins.toolkit as toolkit
import sqlalchemy
from ckan import model
from ckanext.dms import (
    acting_for,
    downloads,
    forms,
    gate,
    institution,
    leavers,
    loader_status,
    quotas,
    solr_login,
    uploads,
    versions,
)


class DmsPlugin(plugins.SingletonPlugin):
    plugins.implements(plugins.IActions)
    plugins.implements(plugins.IAuthenticator, inherit=True)
    plugins.implements(plugins.IAuthFunctions)
    plugins.implements(plugins.IBlueprint)
    plugins.implements(plugins.IClick)
    plugins.implements(plugins.IConfigDeclaration)
    plugins.implements(plugins.IConfigurable)
    plugins.implements(plugins.IConfigurer)
    plugins.implements(plugins.IMiddleware, inherit=True)
    plugins.implements(plugins.ITemplateHelpers)
    plugins.implements(plugins.IUploader, inherit=True)

    def declare_config_options(self, declaration: Any, key: Any) -> None:
        declaration.declare("dms.empty", "")
        declaration.declare("dms.transfers_secret", "")

    def identify_user(self, user_id: str | None = None) -> Any:
        return acting_for.identify()

    def update_config(self, config: Any) -> None:
        solr_login.keep_out_of_urls()
        toolkit.add_template_directory(config, "templates")
        if not sqlalchemy.event.contains(model.Package.owner_org, "set", quotas.check_move):
            sqlalchemy.event.listen(model.Package.owner_org, "set", quotas.check_move, active_history=True)

    def configure(self, config: Any) -> None:
        if not config.get("ckan.download_proxy"):  # for xloader, an empty one overrides the site's
            config.pop("ckan.download_proxy", None)

    def get_actions(self) -> dict[str, Any]:
        ours = {"xloader_status": loader_status.without_token, "dms_roster_update": institution.dms_roster_update}
        return {**ours, **versions.ACTIONS, **quotas.ACTIONS}

    def get_auth_functions(self) -> dict[str, Any]:
        return {**versions.AUTH, **quotas.AUTH}

    def get_helpers(self) -> dict[str, Any]:
        return {"dms_versions": versions.described, "dms_storage": quotas.shown}

    def get_commands(self) -> list[Any]:
        return [leavers.command]

    def get_blueprint(self) -> Any:
        return [gate.blueprint, versions.blueprint]

    def make_middleware(self, app: Any, config: Any) -> Any:
        app.request_class = type("Request", (app.request_class,), {"form_data_parser_class": forms.FormParser})
        app.after_request(downloads.hand_to_nginx)
        app.after_request(downloads.keep_out_of_shared_caches)
        return app

    def get_resource_uploader(self, data_dict: dict[str, Any]) -> uploads.LinkingUpload:
        return uploads.LinkingUpload(data_dict)

    def get_uploader(self, upload_to: str, old_filename: str | None = None) -> None:
        return None
