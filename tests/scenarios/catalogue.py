"""Atlas as one person has it, at the address that `apply` prints."""

from tests.scenarios.deployment import eventually


class Catalogue:
    def __init__(self, sites, name):
        self.url, self.session = sites.atlas, sites.session()
        self.name, self.password = name, sites.person(name).password
        self.session.auth = (name.encode(), self.password.encode())

    def __call__(self, method, path, body=None, **query):
        return self.session.request(method, f"{self.url}/api/atlas/{path}", json=body, params=query)

    def ok(self, *request, **query):
        reply = self(*request, **query)
        assert reply.ok, reply.text
        return reply.json() if reply.text else None

    def search(self, query=None, **more):
        found = self.ok("POST", "v2/search/basic", {"query": query, "limit": 1000, **more}).get("entities", [])
        return {entity["attributes"]["name"]: entity for entity in found}

    def finds(self, query, *names):
        """Wait until a search gives just these."""
        eventually(lambda: self.search(query).keys() == {*names})
        return self.search(query)

    def entity(self, name):
        return self.ok("GET", f"v2/entity/guid/{self.search(name)[name]['guid']}")["entity"]

    def open_in(self, page):
        page.goto(self.url)
        page.fill("#username", self.name)
        page.fill("#password", self.password)
        page.click("#signIn")
        page.wait_for_selector("input.global-search")
