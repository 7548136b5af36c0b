"""Mistakes in streams that no single value shows."""

from collections.abc import Iterator

from dmsctl.model.problems import Finding, Unknown
from dmsctl.model.topology import Topology
from dmsctl.services import STREAM_PORTS


def findings(topology: Topology) -> Iterator[Finding]:
    platform = topology.platform
    if len(platform.streams) > len(STREAM_PORTS):
        advice = "Let sensors of one kind share a stream."
        yield ("streams",), f"streams has more than {len(STREAM_PORTS)} entries.", advice
    for name, stream in platform.streams.items():
        collection, user = platform.collections.get(stream.collection), platform.users.get(stream.user)
        if not collection:
            message = f"streams.{name}.collection is {stream.collection}, which is not under collections."
            yield ("streams", name, "collection"), message, Unknown(stream.collection, platform.collections)
        if not user:
            message = f"streams.{name}.user is {stream.user}, who is not under users."
            yield ("streams", name, "user"), message, Unknown(stream.user, platform.users)
        elif collection and not (
            user.admin or {stream.user, platform.project, *user.organizations} & {*collection.write}
        ):
            message = f"streams.{name}.user is {stream.user}, who may not write to {stream.collection}."
            yield ("streams", name, "user"), message, f"Add them to collections.{stream.collection}.write."
