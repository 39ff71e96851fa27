"""Bare HTTP and XML against the vCD simulator, sharing no code with it or with the provider."""

import base64
import http.client
import time
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from lxml import etree

NS = {
    "v": "http://www.vmware.com/vcloud/v1.5",
    "ovf": "http://schemas.dmtf.org/ovf/envelope/1",
    "vmw": "http://www.vmware.com/schema/ovf",
    "xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "rasd": "http://schemas.dmtf.org/wbem/wscim/1/cim-schema/2/CIM_ResourceAllocationSettingData",
}
XMLNS = f'xmlns="{NS["v"]}" ' + " ".join(
    f'xmlns:{prefix}="{uri}"' for prefix, uri in NS.items() if prefix != "v"
)
INFO = "<ovf:Info>x</ovf:Info>"


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def xml(self):
        return etree.fromstring(self.body)

    def all(self, xpath):
        return self.xml.xpath(xpath, namespaces=NS)

    def one(self, xpath):
        (found,) = self.all(xpath)
        return found

    @property
    def refusal(self):
        """The code and message of an error, whether it came at once or in a task."""
        error = self.one("//v:Error")
        return f"{error.get('minorErrorCode')} {error.get('message')}"


def nic(index=0, network="lab", mode="POOL", address=None):
    return (
        f'<NetworkConnection network="{network}"><NetworkConnectionIndex>{index}</NetworkConnectionIndex>'
        + (f"<IpAddress>{address}</IpAddress>" if address else "")
        + f"<IsConnected>true</IsConnected><IpAddressAllocationMode>{mode}</IpAddressAllocationMode>"
        "</NetworkConnection>"
    )


def disk(unit, bus=0, size=1024, *, adapter=5, disk_id=None, tail=""):
    return (
        "<DiskSettings>"
        + (f"<DiskId>{disk_id}</DiskId>" if disk_id else "")
        + f"<SizeMb>{size}</SizeMb><UnitNumber>{unit}</UnitNumber><BusNumber>{bus}</BusNumber>"
        f"<AdapterType>{adapter}</AdapterType><ThinProvisioned>true</ThinProvisioned>{tail}</DiskSettings>"
    )


BOOT = disk(0, size=16384, disk_id=2000)


def spec(content):
    version = "<HardwareVersion>vmx-19</HardwareVersion>"
    return f'<VmSpecSection Modified="true">{INFO}{content}{version}</VmSpecSection>'


class Wire:
    def __init__(self, environment, version="37.1"):
        self.environment, self.version = environment, version
        self.connection = http.client.HTTPConnection(urlsplit(environment["VCD_URL"]).netloc)
        self.token = None

    def call(self, method, href, body=None, media=None, **headers):
        url = urlsplit(href)
        accept = "application/*+xml" if url.path.startswith("/api") else "application/json"
        sent = {"Accept": f"{accept};version={self.version}"}
        if self.token:
            sent["Authorization"] = f"Bearer {self.token}"
        if media:
            sent["Content-Type"] = f"application/vnd.vmware.vcloud.{media}+xml"
        sent |= {name.replace("_", "-"): value for name, value in headers.items()}
        self.connection.request(method, f"{url.path}?{url.query}".rstrip("?"), body and body.encode(), sent)
        response = self.connection.getresponse()
        return Answer(response.status, response.headers, response.read())

    def log_in(self, login=None, password=None, path="/cloudapi/1.0.0/sessions"):
        login = login or "{VCD_USER}@{VCD_ORG}".format(**self.environment)
        secret = base64.b64encode(f"{login}:{password or self.environment['VCD_PASSWORD']}".encode()).decode()
        answer = self.call("POST", path, Authorization=f"Basic {secret}")
        self.token = answer.headers["X-VMWARE-VCLOUD-ACCESS-TOKEN"]
        return answer

    def get(self, href):
        return self.call("GET", href)

    def send(self, method, href, root, content="", attributes="", media=None):
        body = f"<{root} {XMLNS} {attributes}>{content}</{root}>"
        return self.call(method, href, body, media or root[0].lower() + root[1:])

    def wait(self, answer):
        """The finished task; or the answer itself, if it is a refusal."""
        if answer.status >= 400:
            return answer
        href = answer.all("//v:Task/@href")[-1]
        while (task := self.get(href)).xml.get("status") in ("queued", "running"):
            time.sleep(0.002)
        return task

    def done(self, answer):
        task = self.wait(answer)
        assert task.xml.get("status") == "success", task.refusal
        return task

    def query(self, kind, condition="", extra=""):
        return self.get(f"/api/query?type={kind}&format=records&filter={quote(condition, safe='')}{extra}")

    def href(self, kind, name):
        return self.query(kind, f"name=={name}").one("*[@name]/@href")

    @property
    def vdc(self):
        return self.href("orgVdc", self.environment["VCD_VDC"])

    @property
    def source(self):
        return self.get(self.href("vAppTemplate", "debian")).one("v:Children/v:Vm/@href")

    def instantiate(self, name, nics=None, attributes=""):
        item = (
            f'<SourcedVmTemplateItem><Source href="{self.source}"/>'
            "<VmGeneralParams><Description>first words</Description></VmGeneralParams>"
            f"<VmTemplateInstantiationParams><NetworkConnectionSection>{INFO}{nics or nic()}"
            "</NetworkConnectionSection></VmTemplateInstantiationParams></SourcedVmTemplateItem>"
        )
        href = f"{self.vdc}/action/instantiateVmFromTemplate"
        return self.send("POST", href, "InstantiateVmTemplateParams", item, f'name="{name}" {attributes}')

    def create_vm(self, name="db", nics=None, attributes=""):
        vapp = self.done(self.instantiate(name, nics, attributes)).one("v:Owner/@href")
        return self.get(vapp).one("v:Children/v:Vm/@href")

    def compose(self, name="app"):
        return self.send("POST", f"{self.vdc}/action/composeVApp", "ComposeVAppParams", "", f'name="{name}"')

    def create_vapp(self, name="app"):
        return self.done(self.compose(name)).one("v:Owner/@href")

    def set_networks(self, vapp, *names):
        entries = "".join(
            f'<NetworkConfig networkName="{name}"><Configuration>'
            f'<ParentNetwork href="{self.href("orgVdcNetwork", name)}"/><FenceMode>bridged</FenceMode>'
            "</Configuration></NetworkConfig>"
            for name in names
        )
        return self.send("PUT", f"{vapp}/networkConfigSection/", "NetworkConfigSection", INFO + entries)

    def recompose(self, vapp, content):
        return self.send("POST", f"{vapp}/action/recomposeVApp", "RecomposeVAppParams", content)

    def add_vm(self, vapp, name, nics=""):
        section = f"<NetworkConnectionSection>{INFO}{nics}</NetworkConnectionSection>"
        return self.recompose(
            vapp,
            f'<SourcedItem><Source href="{self.source}" name="{name}"/>'
            f"<InstantiationParams>{section}</InstantiationParams></SourcedItem>",
        )

    def reconfigure(self, vm, content, name="db"):
        return self.send("POST", f"{vm}/action/reconfigureVm", "Vm", content, f'name="{name}"')

    def set_disks(self, vm, *disks, name="db"):
        return self.reconfigure(vm, spec(f"<DiskSection>{''.join(disks)}</DiskSection>"), name)

    def disk_ids(self, vm):
        return self.get(vm).all("//v:DiskId/text()")

    def power(self, href, action="powerOn"):
        return self.call("POST", f"{href}/power/action/{action}")

    def undeploy(self, href, action="powerOff"):
        content = f"<UndeployPowerAction>{action}</UndeployPowerAction>"
        return self.send("POST", f"{href}/action/undeploy", "UndeployVAppParams", content)
