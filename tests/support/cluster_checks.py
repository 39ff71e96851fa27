"""Checks of a running Kubernetes cluster, through kubectl alone.

cluster = Cluster(kubeconfig, bundle / "bin/kubectl", prefix=[in_network])
cluster.assert_ready(["control", "worker-1", "worker-2"])
cluster.assert_service_reachable(server="worker-1", client="worker-2")
"""

import json
import subprocess
import time
import uuid
from contextlib import contextmanager

from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.bundle.build import BUSYBOX_IMAGE

# Many packets long, so that a wrong MTU shows.
_PAGE_LINES = 5000


def eventually(check, seconds=120):
    """What `check` returns once its assertions hold."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return check()
        except AssertionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(1)


class Cluster:
    def __init__(self, kubeconfig, kubectl, *, prefix=(), image=BUSYBOX_IMAGE):
        self._command = [*prefix, kubectl, f"--kubeconfig={kubeconfig}", f"--cache-dir={kubeconfig}.cache"]
        self._image = image

    def kubectl(self, *arguments, feed=""):
        done = subprocess.run([*self._command, *arguments], input=feed, capture_output=True, text=True)
        assert done.returncode == 0, f"kubectl {' '.join(arguments)}: {done.stderr}"
        return done.stdout

    def get(self, *arguments):
        return json.loads(self.kubectl("get", "--output=json", *arguments))

    def assert_ready(self, names):
        """These are all the nodes, and each is Ready now."""
        found = {node["metadata"]["name"]: _is_ready(node) for node in self.get("nodes")["items"]}
        assert found == dict.fromkeys(names, True)

    def assert_service_reachable(self, *, server, client):
        """A pod on node `client` reaches a Service whose only pod is on node `server`."""
        assert server != client
        with self._namespace() as namespace:
            serve = f"mkdir /www; seq {_PAGE_LINES} >/www/index.html; exec httpd -f -vv -p 8080 -h /www"
            service = {"selector": {"app": "server"}, "ports": [{"port": 80, "targetPort": 8080}]}
            items = [
                self._pod("server", server, serve),
                self._pod("client", client, "exec sleep 3600"),
                {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": service},
            ]
            manifest = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
            self.kubectl("create", namespace, "--filename=-", feed=manifest)
            self.kubectl("wait", namespace, "--for=condition=Ready", "pods", "--all", "--timeout=180s")

            def fetch(host):
                get = ("timeout", "5", "wget", "-qO-", f"http://{host}/")
                return self.kubectl("exec", namespace, "client", "--", *get).split()

            page = [str(number + 1) for number in range(_PAGE_LINES)]
            cluster_ip = self.get(namespace, "service/web")["spec"]["clusterIP"]
            assert eventually(lambda: fetch(cluster_ip)) == page
            assert eventually(lambda: fetch("web")) == page
            # Kubernetes promises that pods see each other's own addresses.
            client_ip = self.get(namespace, "pod/client")["status"]["podIP"]
            assert client_ip in self.kubectl("logs", namespace, "server")

    @contextmanager
    def _namespace(self):
        name = f"check-{uuid.uuid4().hex[:8]}"
        self.kubectl("create", "namespace", name)
        try:
            eventually(lambda: self.get(f"--namespace={name}", "serviceaccount/default"))
            yield f"--namespace={name}"
        finally:
            self.kubectl("delete", "namespace", name, "--wait=false")

    def _pod(self, name, node, script):
        container = {"name": name, "image": self._image, "command": ["sh", "-c", script]}
        return {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": name, "labels": {"app": name}},
            "spec": {"nodeName": node, "containers": [container], "terminationGracePeriodSeconds": 1},
        }


def _is_ready(node):
    return any(c["type"] == "Ready" and c["status"] == "True" for c in node["status"]["conditions"])
