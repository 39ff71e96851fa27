import http.client
import json
import ssl
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.vcd import VcdSimulator
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from support.vcd_wire import BOOT, XMLNS, Wire, disk, spec

FORM = "application/x-www-form-urlencoded"


def redeem(wire, token, path="/oauth/tenant/lab-org/token"):
    return wire.call("POST", path, f"grant_type=refresh_token&refresh_token={token}", Content_Type=FORM)


def test_versions_need_no_login_and_are_unsorted(wire):
    wire.token = None
    versions = wire.get("/api/versions").all("//*[local-name()='Version']/text()")
    assert {"36.0", "37.1", "39.0"} < set(versions)
    assert versions != sorted(versions)


def test_a_bad_expired_idle_or_closed_login_is_an_empty_401(sim, wire):
    answers = [wire.log_in(password="wrong"), wire.log_in("lab-user@other"), wire.get("/api/org")]
    for end in (sim.expire_sessions, lambda: wire.call("DELETE", "/api/session")):
        wire.log_in()
        assert wire.get("/api/org").status == 200
        end()
        answers.append(wire.get("/api/org"))
    wire.log_in()
    sim.sessions.idle_seconds = -1
    answers.append(wire.get("/api/org"))
    assert {(answer.status, answer.body) for answer in answers} == {(401, b"")}


def test_an_api_token_works_again_and_a_service_accounts_rotates(sim, wire):
    token = sim.api_token()
    assert redeem(wire, token, "/oauth/provider/token").status == 401
    for _ in range(2):
        wire.token = json.loads(redeem(wire, token).body)["access_token"]
        assert wire.get("/api/org").status == 200
    first = sim.api_token(service_account=True)
    second = json.loads(redeem(wire, first).body)["refresh_token"]
    assert (redeem(wire, first).status, redeem(wire, second).status) == (401, 200)
    sim.versions = ["36.0"]
    assert redeem(wire, token).status == 404


def test_a_legacy_token_goes_in_its_own_header(sim, wire):
    wire.token = token = sim.bearer_token(legacy=True)
    assert wire.get("/api/org").status == 401
    wire.token = None
    assert wire.call("GET", "/api/org", x_vcloud_authorization=token).status == 200


def test_administrators_and_tenants_use_different_logins_and_query_types(wire, vm):
    assert wire.query("adminVM").status == 403
    assert wire.log_in("administrator@System").status == 401
    assert wire.log_in("administrator@System", path="/cloudapi/1.0.0/sessions/provider").status == 200
    assert wire.query("vm").xml.get("total") == "0"
    assert wire.href("adminVM", "db") == vm
    assert "/api/admin/vdc/" in wire.href("adminOrgVdc", "lab-vdc")


def test_wrong_headers_paths_and_methods(wire, vm):
    assert wire.call("GET", vm, Accept="application/*+xml").status == 406
    assert wire.call("GET", vm, Accept="application/*+xml;version=35.0").status == 406
    assert wire.send("POST", f"{vm}/action/reconfigureVm", "Vm", "", 'name="db"', "vApp").status == 415
    assert wire.get(f"{vm}/nothing").status == 404
    assert wire.call("PUT", "/api/org").status == 405
    assert json.loads(wire.get("/cloudapi/1.0.0/nothing").body)["minorErrorCode"] == "RESOURCE_NOT_FOUND"


def with_disks(text):
    return spec(f"<DiskSection>{text}</DiskSection>")


@pytest.mark.parametrize(
    ("content", "rule"),
    [
        (with_disks(BOOT.replace("UnitNumber", "U").replace("BusNumber", "UnitNumber")), "2.4.a"),
        (with_disks(disk(1, tail="<OverrideVmDefault>true</OverrideVmDefault>")), "2.4.a"),
        (with_disks(BOOT.replace("<ThinProvisioned>true</ThinProvisioned>", "")), "2.4.b"),
        (with_disks(disk(1, size="1.5")), "datatype-valid"),
        (with_disks(BOOT.replace("true", "True")), "datatype-valid"),
        (with_disks(disk(1, tail="<StorageProfile/>")), "complex-type.4"),
        (spec("").replace("<ovf:Info>x</ovf:Info>", ""), "2.4.a"),
        (spec("") + "<Description/>", "2.4.a"),
        ("<Description/><Description/>", "2.4.a"),
        ("<Description><b/></Description>", "type.3.1.2"),
        ('<Description xmlns=""/>', "2.4.a"),
        ("<Description>", "not well-formed"),
    ],
    ids=range(12),
)
def test_bodies_are_validated(wire, vm, content, rule):
    answer = wire.reconfigure(vm, content)
    assert answer.status == 400
    assert answer.refusal.startswith("BAD_REQUEST")
    assert rule in answer.refusal


def test_a_doctype_is_refused(wire, vm):
    body = f'<!DOCTYPE Vm [<!ENTITY a "b">]><Vm {XMLNS} name="db"><Description>&a;</Description></Vm>'
    assert "DOCTYPE" in wire.call("POST", f"{vm}/action/reconfigureVm", body, "vm").refusal


def test_firmware_exists_from_37_1(wire, vm):
    wire.done(wire.reconfigure(vm, spec("<Firmware>efi</Firmware>")))
    assert wire.get(vm).all("//v:Firmware/text()") == ["efi"]
    wire.version = "37.0"
    assert wire.get(vm).all("//v:Firmware") == []
    assert wire.reconfigure(vm, spec("<Firmware>efi</Firmware>")).status == 400


def test_text_survives(wire, vm):
    wire.done(
        wire.reconfigure(vm, "<Description>&lt;диск&gt; &amp;&#13;\n x</Description>", "a &quot;b&quot;")
    )
    answer = wire.get(vm)
    assert (answer.xml.get("name"), answer.one("v:Description").text) == ('a "b"', "<диск> &\r\n x")


@pytest.mark.parametrize(
    ("condition", "names"),
    [
        ("name==WEB", ["web", "Web"]),
        ("name==w*;name!=web", ["w(1),x"]),
        (r"name==w\(1\)\,x", ["w(1),x"]),
        ("name==db,name==web;isDeployed==true", ["db"]),
        ("(name==db,name==web);isDeployed==true", []),
        ("name=lt=e", ["db"]),
        ("name==d?,name==[d]b", []),
    ],
)
def test_filters(wire, condition, names):
    for name in ("web", "Web", "w(1),x", "db"):
        wire.create_vapp(name)
    assert wire.query("vApp", condition).all("v:VAppRecord/@name") == names


@pytest.mark.parametrize(
    "condition", ["name==w(1)", "name==a,b", "colour==red", "(name==a", "name=a", "(" * 99]
)
def test_bad_filters(wire, condition):
    assert wire.query("vApp", condition).status == 400


def test_pages_are_short_and_sorted_on_request(sim, wire):
    for name in "ecadb":
        wire.create_vapp(name)
    sim.cloud.max_page_size = 2
    pages = [wire.query("vApp", extra=f"&sortAsc=name&pageSize=128&page={number}") for number in (1, 2, 3, 4)]
    assert [page.all("v:VAppRecord/@name") for page in pages[:3]] == [["a", "b"], ["c", "d"], ["e"]]
    assert (pages[0].xml.get("total"), pages[0].xml.get("pageSize"), pages[3].status) == ("5", "2", 400)
    assert wire.get(pages[0].one("v:Link[@rel='nextPage']/@href")).body == pages[1].body


def test_the_vm_query_includes_templates_and_matches_references(sim, wire, vm):
    assert wire.query("vm").all("*/@name") == ["debian", "db"]
    record = wire.query("vm", f"isVAppTemplate==false;vdc=={sim.cloud.vdc.urn}").one("v:VMRecord")
    assert (record.get("href"), record.get("ipAddress"), record.get("isAutoNature")) == (
        vm,
        "10.77.0.10",
        "true",
    )


def test_json_lists(sim, wire):
    sim.cloud.add_network("other", "10.78.0.0/24")
    found = wire.get(f"/cloudapi/1.0.0/orgVdcNetworks/?filter=name==lab;ownerRef.id=={sim.cloud.vdc.urn}")
    (network,) = json.loads(found.body)["values"]
    assert network["subnets"]["values"][0]["gateway"] == "10.77.0.1"
    assert wire.get("/cloudapi/1.0.0/orgVdcNetworks/?filter=colour==red").status == 400
    assert json.loads(wire.get("/cloudapi/2.0.0/vdcComputePolicies/").body)["resultTotal"] == 1


def test_a_catalog_leads_to_its_template(wire):
    item = wire.get(wire.href("catalog", "lab")).one("//v:CatalogItem/@href")
    assert wire.get(item).one("v:Entity/@href") == wire.href("vAppTemplate", "debian")


def test_hardware_limits_leave_out_the_controllers_unit(wire, vm):
    limits = wire.get(wire.get(vm).one("//v:HardwareVersion/@href"))
    assert limits.all("*[@legacyId=5]/v:UnitNumberRanges/*/@*") == ["0", "6", "8", "15"]


def test_tls_and_a_client_that_distrusts_it(tmp_path):
    key, name, today = (
        Ed25519PrivateKey.generate(),
        x509.Name.from_rfc4514_string("CN=lab"),
        datetime.now(UTC),
    )
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, today, today + timedelta(days=1))
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "server.pem").write_bytes(private + draft.sign(key, None).public_bytes(pem))
    server, lenient = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context()
    server.load_cert_chain(tmp_path / "server.pem")
    lenient.check_hostname, lenient.verify_mode = False, ssl.CERT_NONE
    with VcdSimulator(tls=server) as sim:
        wire, address = Wire(sim.environment), urlsplit(sim.url).netloc
        wire.connection = http.client.HTTPSConnection(address)
        with pytest.raises(ssl.SSLCertVerificationError):
            wire.log_in()
        wire.connection = http.client.HTTPSConnection(address, context=lenient)
        wire.log_in()
        assert wire.vdc.startswith("https://127.0.0.1:")
