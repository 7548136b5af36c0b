"""One process group in the NiFi on this host."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ..module_utils import nifi_design as design
from ..module_utils.comparing import covers, differing
from ..module_utils.host import Host, execute
from ..module_utils.nifi import MARK, SETUP_USER, Entity, Nifi, comments_of, patiently
from ..module_utils.process import Refusal
from ..module_utils.unseen import first_contact

DOCUMENTATION = """
module: nifi_flow
short_description: Converge a process group, and keep it running
description: Only what has to change is stopped. No FlowFile is dropped, and other groups are left alone.
options:
  name: {description: The group's name., required: true}
  processors:
    description:
      - By name. Each has a C(type), C(properties), and C(at), its column and row on the canvas.
      - C(then) names the next processor for a relationship, and C(queue) how many may wait for it. The others end.
      - C(retry) has the C(relationships) that are retried for ever, and the C(first) and C(longest) pause.
      - C(tasks) run at a time, C(every) so often. C(secrets) names the sensitive properties that it gets.
    type: dict
    required: true
  secrets: {description: The values of those properties., type: dict, required: true}
  shared_services:
    description: Controller services for all flows, with C(type) and C(properties). One that NiFi lacks is left out.
    type: dict
    required: true
"""

_ARGUMENTS = {
    "name": {"required": True},
    **{name: {"type": "dict", "required": True} for name in ("processors", "shared_services")},
    "secrets": {"type": "dict", "required": True, "no_log": True},
}
_SERVICES = "controller-services"
_SPARE_THREADS = 10  # NiFi's default, for admins' flows


def converge(host: Host) -> None:
    name = host.params["name"]
    with first_contact(host, f"NiFi group {name}"):
        nifi = Nifi()
        group = nifi.group(name)
    _converge_threads(host, nifi)
    listed = nifi("GET", f"flow/process-groups/root/{_SERVICES}")["controllerServices"]
    for service_name, service in host.params["shared_services"].items():
        _converge_service(host, nifi, service_name, service, listed)
    wanted = {"name": name, "comments": comments_of(name)}
    is_new = not group
    if not group:
        if not host.change(f"NiFi group {name}", "create"):
            return
        group = nifi.create("process-groups/root/process-groups", {**wanted, "position": {"x": 0, "y": 0}})
    elif (edits := differing(group["component"], wanted)) and host.change(f"NiFi group {name}", "update", edits):
        nifi.update("process-groups", group, wanted)
    with host.within(is_new):
        Flow(host, nifi, group["id"]).converge()


def _converge_threads(host: Host, nifi: Nifi) -> None:
    """With fewer, long calls would hold every thread, and nothing else would run."""
    key, found = "maxTimerDrivenThreadCount", nifi("GET", "controller/config")
    needed = _SPARE_THREADS + sum(step.get("tasks", 0) for step in host.params["processors"].values())
    if found["component"][key] < needed and host.change("NiFi's threads", "update"):
        nifi("PUT", "controller/config", {"revision": found["revision"], "component": {key: needed}})


def _converge_service(host: Host, nifi: Nifi, name: str, service: Entity, listed: list[Entity]) -> None:
    identity, resource = {"name": name, "type": service["type"]}, f"NiFi service {name}"
    if not (found := next((entity for entity in listed if covers(entity["component"], identity)), None)):
        if _offers(nifi, service["type"]) and host.change(resource, "create"):
            _enable(nifi, nifi.create(f"process-groups/root/{_SERVICES}", {**identity, **service, "comments": MARK}))
        return
    settings = {"properties": design.properties(service["properties"], found["component"])}
    if edits := differing(found["component"], settings):
        if host.change(resource, "update", edits):
            nifi.set_state(_SERVICES, found, "DISABLED")  # refused while a flow runs with it, which NiFi then names
            patiently(partial(nifi.update, _SERVICES, found, settings))
            _enable(nifi, found)
    elif found["component"]["state"].startswith("DISABL") and host.change(resource, "enable"):
        _enable(nifi, found)


def _enable(nifi: Nifi, service: Entity) -> None:
    def prove() -> None:
        found = nifi("GET", f"{_SERVICES}/{service['id']}")["component"]
        if found["state"] != "ENABLED":
            raise Refusal(f"NiFi cannot enable {found['name']}. {' '.join(found.get('validationErrors', []))}")

    patiently(partial(nifi.set_state, _SERVICES, service, "ENABLED"))
    patiently(prove)


def _offers(nifi: Nifi, kind: str) -> bool:
    return bool(nifi("GET", f"flow/controller-service-types?typeFilter={kind}")["controllerServiceTypes"])


class Flow:
    def __init__(self, host: Host, nifi: Nifi, group: str) -> None:
        self.host, self.nifi, self.group = host, nifi, group
        self.steps: dict[str, Entity] = host.params["processors"]
        contents = nifi.contents(group)
        self.processors = {entity["id"]: entity for entity in contents["processors"]}
        self.connections: list[Entity] = contents["connections"]
        self.stopped = {key for key, entity in self.processors.items() if entity["component"]["state"] != "RUNNING"}
        self.ours: dict[str, Entity] = {}

    def converge(self) -> None:
        for name, step in self.steps.items():
            self._find_or_create(name, step)
        try:
            kept = [self._connect(name, *link) for name, step in self.steps.items() for link in _links(step)]
            stuck = self._remove_others([entity for entity in self.connections if entity not in kept])
            for name in self.ours:
                self._configure(name)
        finally:
            self._start()
        if self.host.check:
            return
        if stuck:
            raise Refusal(
                f"In NiFi's {self.host.params['name']}, FlowFiles wait for {', '.join(stuck)}, which the file lacks.\n"
                "  Put a stream back until its messages are stored. Empty a connection that was drawn by hand, "
                "or lead it to one of the group's own processors."
            )
        patiently(partial(self.nifi.prove, self.host.params["name"]))

    def _find_or_create(self, name: str, step: Entity) -> None:
        identity = {"name": name, "type": step["type"]}
        # A copy has the same name, but no connection.
        linked = {entity[end] for entity in self.connections for end in ("sourceId", "destinationId")}
        alike = [entity for entity in self.processors.values() if covers(entity["component"], identity)]
        if alike:
            self.ours[name] = max(alike, key=lambda entity: entity["id"] in linked)
        elif self.host.change(f"NiFi processor {name}", "create"):
            path = f"process-groups/{self.group}/processors"
            self.ours[name] = made = self.nifi.create(path, {**identity, "position": design.position(step)})
            self.processors[made["id"]] = made

    def _is_new(self, name: str) -> bool:
        """Its settings, connections and start are then part of one change."""
        return {"resource": f"NiFi processor {name}", "action": "create"} in self.host.changes

    def _change(self, name: str, resource: str, action: str, edits: Sequence[str] = ()) -> bool:
        return not self.host.check if self._is_new(name) else self.host.change(resource, action, edits)

    def _connect(self, name: str, relationship: str, target: str) -> Entity | None:
        """One that leads elsewhere is led back, with all that waits in it."""
        source, destination = (self.ours.get(end, {}).get("id", "") for end in (name, target))
        leaving = (entity for entity in self.connections if entity["sourceId"] == source)
        candidates = [entity for entity in leaving if relationship in entity["component"]["selectedRelationships"]]
        found = max(candidates, key=lambda link: (link["destinationId"] == destination, _queued(link)), default=None)
        wanted, resource = design.connection(self.steps[name], relationship), f"NiFi connection from {name}"
        if not found:
            if self._change(name, resource, "create"):
                ends = {"source": self._end(source), "destination": self._end(destination)}
                self.nifi.create(f"process-groups/{self.group}/connections", {**wanted, **ends})
        elif found["destinationId"] != destination:
            if self.host.change(resource, "update", ["destination"]):
                self._stop(source, found["destinationId"])
                self.nifi.update("connections", found, {**wanted, "destination": self._end(destination)})
        elif (edits := differing(found["component"], wanted)) and self.host.change(resource, "update", edits):
            self.nifi.update("connections", found, wanted)
        return found

    def _end(self, processor: str) -> Entity:
        return {"id": processor, "groupId": self.group, "type": "PROCESSOR"}

    def _remove_others(self, connections: list[Entity]) -> list[str]:
        """What holds FlowFiles stays until it is empty. Return where it leads, if that will never come about."""
        ours = {entity["id"] for entity in self.ours.values()}
        others = {key: entity for key, entity in self.processors.items() if key not in ours}
        holding = [entity for entity in connections if _queued(entity)]
        for entity in connections:
            ends = entity["component"]["source"]["name"], entity["component"]["destination"]["name"]
            if not _queued(entity) and self.host.change("NiFi connection from {} to {}".format(*ends), "delete"):
                self._stop(entity["sourceId"], entity["destinationId"])
                self.nifi.delete("connections", entity)  # NiFi refuses if a FlowFile has come meanwhile
        needed = {entity[end] for entity in holding for end in ("sourceId", "destinationId")}
        for key, entity in others.items():
            resource = f"NiFi processor {entity['component']['name']}"
            if key not in needed and self.host.change(resource, "delete"):
                self._stop(key)
                self.nifi.delete("processors", entity)
            elif key in needed and key not in self.stopped and self.host.change(resource, "stop"):
                self._stop(key)
                self.nifi.update("processors", entity, {"config": {"comments": ""}})  # no longer ours to keep running
        return [f"'{e['component']['destination']['name']}'" for e in holding if e["destinationId"] not in ours]

    def _configure(self, name: str) -> None:
        entity, step, secrets = self.ours[name], self.steps[name], self.host.params["secrets"]
        wanted, own = design.configuration(step, entity["component"], secrets), step.get("secrets", [])
        edits = differing(entity["component"]["config"], wanted)
        if not edits and not (own and self._secrets_edited(entity, own)):
            return
        if self._change(name, f"NiFi processor {name}", "update", edits or ["its secrets"]):
            self._stop(entity["id"])
            wanted["properties"] |= {key: secrets[key] for key in own}
            self.nifi.update("processors", entity, {"config": {**wanted, "sensitiveDynamicPropertyNames": own}})

    def _secrets_edited(self, entity: Entity, names: list[str]) -> bool:
        """NiFi hides their values, but its history says who set them last."""
        descriptors = entity["component"]["config"]["descriptors"]
        if not all(descriptors.get(name, {}).get("sensitive") for name in names):
            return True
        history = self.nifi("GET", f"flow/history/components/{entity['id']}")["componentHistory"]["propertyHistory"]
        edits = (history.get(name, {}).get("previousValues", []) for name in names)
        return any(values and values[0]["userIdentity"] != SETUP_USER for values in edits)

    def _stop(self, *keys: str) -> None:
        """A call may last for days. Its FlowFile goes back to the queue, and is sent again."""
        for entity in (self.processors[key] for key in keys if key in self.processors):
            if entity["component"]["state"] == "RUNNING":
                self.nifi.set_state("processors", entity, "STOPPED")
            patiently(partial(self._end_threads, entity))

    def _end_threads(self, entity: Entity) -> None:
        if entity["status"]["aggregateSnapshot"]["activeThreadCount"]:
            entity.update(self.nifi("DELETE", f"processors/{entity['id']}/threads"))
        if entity["status"]["aggregateSnapshot"]["activeThreadCount"]:
            raise Refusal(f"NiFi's processor {entity['component']['name']} does not stop.")

    def _start(self) -> None:
        for name, entity in self.ours.items():
            if entity["id"] in self.stopped:
                self.host.change(f"NiFi processor {name}", "start")
            if entity["component"]["state"] == "DISABLED" and not self.host.check:
                self.nifi.set_state("processors", entity, "STOPPED")
            if entity["component"]["state"] != "RUNNING" and not self.host.check:
                self._stop(entity["id"])  # one that was stopped by hand may be in a call still
                self.nifi.set_state("processors", entity, "RUNNING")


def _links(step: Entity) -> list[tuple[str, str]]:
    return list(step.get("then", {}).items())


def _queued(connection: Entity) -> int:
    return int(connection["status"]["aggregateSnapshot"]["flowFilesQueued"])


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
