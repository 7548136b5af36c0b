"""What a person has made in CKAN: `ckan dms-leaver`, which `dmsctl leaver` runs."""

import io
import json
import sys
import tarfile
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import ckan.plugins.toolkit as toolkit
import click
from ckan import model
from ckan.lib import search
from ckan.lib.munge import munge_filename
from ckanext.dms import people, storage
from ckanext.dms.steps import Step

_PROFILE = ("fullname", "email", "about", "image_url")


def _as_the_site() -> dict[str, Any]:
    return {"ignore_auth": True, "user": toolkit.get_action("get_site_user")({"ignore_auth": True}, {})["name"]}


def _datasets_of(user: Any) -> list[Any]:
    return list(model.Session.query(model.Package).filter_by(creator_user_id=user.id).order_by(model.Package.name))


def _steps(user: Any, heir: Any) -> Iterator[Step]:
    """With no heir, what was never published is erased. What was may have been cited, so it stays."""

    def give(dataset_id: str) -> None:
        model.Package.get(dataset_id).creator_user_id = heir.id
        model.Session.commit()
        search.rebuild(dataset_id)

    def purge(dataset_id: str) -> None:
        for resource in model.Package.get(dataset_id).resources_all:
            if resource.extras.get("datastore_active"):
                toolkit.get_action("datastore_delete")(_as_the_site(), {"resource_id": resource.id, "force": True})
        model.Session.connection().exec_driver_sql("DELETE FROM activity WHERE object_id = %s", (dataset_id,))
        toolkit.get_action("dataset_purge")(_as_the_site(), {"id": dataset_id})

    def blank(user_id: str) -> None:
        for field in _PROFILE:
            setattr(model.User.get(user_id), field, None)
        model.Session.connection().exec_driver_sql("DELETE FROM activity WHERE object_id = %s", (user_id,))

    for dataset in _datasets_of(user):
        if heir:
            yield Step({f"dataset {dataset.name}": "hand over"}, partial(give, dataset.id))
        elif dataset.private or dataset.state != "active":
            yield Step({f"dataset {dataset.name}": "delete"}, partial(purge, dataset.id))
    if not heir and any(getattr(user, field) for field in _PROFILE):
        yield Step({"name, address and picture in CKAN": "delete"}, partial(blank, user.id))


@click.group("dms-leaver")
def command() -> None:
    """For dmsctl leaver."""


@command.command()
@click.argument("prefix")
@click.argument("name")
@click.option("--heir")
@click.option("--check", is_flag=True)
def settle(prefix: str, name: str, heir: str | None, check: bool) -> None:
    """Hand over or erase, and print the changes."""
    ours = people.linked(prefix)
    if heir and heir not in ours:
        sys.exit(f"CKAN has no account for {heir}.")
    steps = list(_steps(ours[name], heir and ours[heir])) if name in ours else []
    for step in () if check else steps:
        step.act()
        model.Session.commit()
    print(json.dumps([{"resource": what, "action": action} for step in steps for what, action in step.changes.items()]))


@command.command()
@click.argument("prefix")
@click.argument("name")
def export(prefix: str, name: str) -> None:
    """Write the account and its datasets, with their files, to standard output as a tar file."""
    with tarfile.open(fileobj=sys.stdout.buffer, mode="w|", bufsize=1 << 20) as archive:

        def add_json(path: str, document: object) -> None:
            member, text = tarfile.TarInfo(f"ckan/{path}"), json.dumps(document, indent=2, ensure_ascii=False).encode()
            member.size, member.mtime = len(text), time.time()
            archive.addfile(member, io.BytesIO(text))

        if not (user := people.linked(prefix).get(name)):
            return
        add_json(
            "account.json",
            {
                "name": user.name,
                "created": user.created.isoformat(),
                **{field: getattr(user, field) for field in _PROFILE},
            },
        )
        for dataset in _datasets_of(user):
            shown = toolkit.get_action("package_show")(_as_the_site(), {"id": dataset.id})
            add_json(f"{dataset.name}/dataset.json", shown)
            for resource in dataset.resources_all:
                folder = f"ckan/{dataset.name}/{resource.id}"
                if file := storage.current(resource.id):
                    archive.add(file, f"{folder}/{munge_filename(resource.url or 'file')}")
                for version in storage.versions(resource.id):
                    archive.add(version.file, f"{folder}/versions/{version.id}/{version.file.name}")
