"""NiFi as a person uses it: signed in through Keycloak, and asking what its UI asks."""

from tests.scenarios.deployment import eventually
from tests.scenarios.people import submit

STANDARD = "org.apache.nifi.processors.standard."


def nifi_url(deployment):
    return next(row["url"] for row in deployment.json("status", expect=None)["services"] if row["unit"] == "nifi")


class Canvas:
    def __init__(self, url, person):
        self.url, browser = url, person.sites.session()
        form = browser.get(f"{url}/nifi-api/oauth2/authorization/consumer")
        submit(browser, form, username=person.name, password=person.password)
        self.session = person.sites.session(f"Bearer {browser.cookies['__Secure-Authorization-Bearer']}")

    def send(self, method, path, body=None):
        return self.session.request(method, f"{self.url}/nifi-api/{path}", json=body)

    def __call__(self, method, path, body=None):
        reply = self.send(method, path, body)
        assert reply.ok, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json()

    def create(self, group, kind, **component):
        body = {"revision": {"version": 0}, "component": component}
        return self("POST", f"process-groups/{group}/{kind}", body)["id"]

    def edit(self, kind, key, **component):
        revision = self("GET", f"{kind}/{key}")["revision"]
        return self("PUT", f"{kind}/{key}", {"revision": revision, "component": {"id": key, **component}})

    def delete(self, kind, key):
        self("DELETE", f"{kind}/{key}?version={self('GET', f'{kind}/{key}')['revision']['version']}")

    def named(self, group, kind):
        contents = self("GET", f"flow/process-groups/{group}")["processGroupFlow"]["flow"]
        return {entity["component"]["name"]: entity["id"] for entity in contents[kind]}

    def service(self, name):
        listed = self("GET", "flow/process-groups/root/controller-services")["controllerServices"]
        return next(entity["id"] for entity in listed if entity["component"]["name"] == name)

    def group(self, name):
        return self.create("root", "process-groups", name=name, position={"x": 0, "y": 300})

    def processor(self, group, kind, properties, ends=(), every=None):
        """Properties go by the names that the UI shows. `ends` are the relationships that lead nowhere."""
        key = self.create(group, "processors", type=kind)
        descriptors = self("GET", f"processors/{key}")["component"]["config"]["descriptors"]
        names = {descriptor["displayName"]: name for name, descriptor in descriptors.items()}
        values = {names[name]: value for name, value in properties.items()}
        config = {"properties": values, "autoTerminatedRelationships": list(ends), "schedulingPeriod": every}
        self.edit("processors", key, config=config)
        return key

    def connect(self, group, source, relationships, target=None):
        """With no target, FlowFiles wait in front of a funnel."""
        end = {"id": target or self.create(group, "funnels"), "type": "PROCESSOR" if target else "FUNNEL"}
        ends = {"source": {"id": source, "type": "PROCESSOR"}, "destination": end}
        ends = {side: {**end, "groupId": group} for side, end in ends.items()}
        return self.create(group, "connections", selectedRelationships=relationships, **ends)

    def set_state(self, processor, state):
        def current():
            entity = self("GET", f"processors/{processor}")
            return entity["component"]["validationStatus"] != "VALIDATING" and entity

        entity = eventually(current)
        assert state == "STOPPED" or not (errors := entity["component"].get("validationErrors")), errors
        self("PUT", f"processors/{processor}/run-status", {"revision": entity["revision"], "state": state})

    def queued(self, connection):
        return self("GET", f"connections/{connection}")["status"]["aggregateSnapshot"]["flowFilesQueued"]

    def events(self, terms):
        """Search provenance, and return the events with their attributes, oldest first."""
        request = {"maxResults": 100, "searchTerms": {name: {"value": value} for name, value in terms.items()}}
        path = f"provenance/{self('POST', 'provenance', {'provenance': {'request': request}})['provenance']['id']}"
        found = eventually(lambda: (search := self("GET", path)["provenance"])["finished"] and search)
        self("DELETE", path)
        events = sorted(found["results"]["provenanceEvents"], key=lambda event: event["eventId"])
        return [{**event, "attributes": {a["name"]: a.get("value") for a in event["attributes"]}} for event in events]

    def remove(self, group):
        self("PUT", f"flow/process-groups/{group}", {"id": group, "state": "STOPPED"})

        def removed():
            self("POST", f"process-groups/{group}/empty-all-connections-requests")
            version = self("GET", f"process-groups/{group}")["revision"]["version"]
            return self.send("DELETE", f"process-groups/{group}?version={version}").ok

        eventually(removed)
