"""The data that the controller and the nodes exchange."""

from __future__ import annotations

import hashlib
from typing import TypedDict


class Cluster(TypedDict):
    """What cannot change once a cluster is built."""

    cluster_name: str
    version: str
    # `host:port`, or empty for a single control plane.
    endpoint: str
    certificate_names: list[str]
    pod_subnet: str
    service_subnet: str
    node_prefix: int
    dns_domain: str
    network_plugin: str
    vxlan_port: int
    image_repository: str
    # Empty for kubeadm's own choice.
    etcd_tag: str
    coredns_tag: str
    # Whether nodes may be containers, which leave the kernel's limits alone.
    shared_kernel: bool


class Member(TypedDict):
    """What cannot change once a host has joined."""

    name: str
    ip: str
    control_plane: bool


class Record(TypedDict):
    """Written on a node before kubeadm changes it. It proves that this role built the node."""

    cluster: Cluster
    member: Member
    # The fingerprint of the cluster's certificate authority.
    authority: str
    joined: bool


class Artifact(TypedDict):
    """A file that holds programs."""

    # A URL, or a path inside the bundle.
    source: str
    # Empty when the digest is to be read from `checksum_url`.
    sha256: str
    checksum_url: str
    # Where each member of the archive goes. The member "" is the file itself.
    programs: dict[str, str]
    # Not installed on a host that has a containerd of its own.
    runtime: bool


class Image(TypedDict):
    name: str
    source: str
    sha256: str


class Registered(TypedDict):
    """A node as the cluster's API has it."""

    ip: str
    # Empty until the cluster has given it one.
    pod_range: str
    control_plane: bool
    ready: bool
    # Why it is not ready.
    reason: str


class Report(TypedDict):
    """What a host is like before any change."""

    architecture: str
    container: bool
    # Such as 10.0.0.5/24.
    addresses: list[str]
    default_address: str
    # Reasons not to touch this host.
    obstacles: list[str]
    # Those that are switched on.
    firewalls: list[str]
    record: Record | None
    # These three come only from a control plane that has joined.
    registered: dict[str, Registered] | None
    api_problem: str
    admin_certificate: str


def fingerprint(pem: bytes) -> str:
    return hashlib.sha256(b"".join(pem.split())).hexdigest()
