"""The backends whose servers need no install. tests/e2e/test_backends.py has real ones, and Terraform."""

import datetime
import ipaddress
import json
import ssl
import stat

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from ansible_collections.groundwork.infra.plugins.plugin_utils.state.backends.s3.bucket import Bucket
from ansible_collections.groundwork.infra.plugins.plugin_utils.state.format import decode_state
from ansible_collections.groundwork.infra.plugins.plugin_utils.state.locking import force_unlock
from ansible_collections.groundwork.infra.plugins.plugin_utils.state.store import Store, locked
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from support.ansible_runs import Ansible, check
from support.backend_contract import RESOURCE, Contract, held, put
from support.projects import Folder
from support.state_servers import SECRET, HttpStates, free_ports, hcl, local_place, moto, serving
from support.vcd_estate import disk, estate_in, vm


@pytest.fixture(scope="module")
def s3():
    with moto() as server:
        yield server


@pytest.fixture
def http():
    with serving(HttpStates()) as server:
        yield server


class TestContract(Contract):
    @pytest.fixture(params=["local", "http", "s3"])
    def place(self, request, tmp_path):
        if request.param == "local":
            return local_place(tmp_path / "kept")
        return request.getfixturevalue(request.param).place()


def test_an_outage_stops_new_work_and_the_local_copy_can_be_pushed(http, tmp_path):
    place = http.place()
    with estate_in(tmp_path) as estate:
        estate.environment |= place.environment

        def go_down():
            http.fault = lambda method: 503

        estate.sim.faults.before(go_down, method="POST", path="instantiate")
        with pytest.raises(GroundworkError, match="state push") as caught:
            estate.write(place.block + vm() + disk(1)).apply()
        assert "force-unlock" in str(caught.value)
        http.fault = lambda method: None
        copy = tmp_path / "errored.tfstate"
        assert stat.S_IMODE(copy.stat().st_mode) == 0o600
        assert held(place.storage())[0] == []
        (lock,) = http.locks.values()
        assert force_unlock(place.storage(), json.loads(lock)["ID"])
        Store(place.storage()).overwrite(decode_state(copy.read_bytes(), "The copy"))
        assert estate.addresses == ["vcd_vm.db"]


def test_requests_whose_answers_were_lost_do_no_harm(http):
    place = http.place()
    answers = {"LOCK": [-502], "POST": [-502] * 3}
    http.fault = lambda method: answers[method].pop() if answers.get(method) else None
    with locked(storage := place.storage(), "apply"):
        store = Store(storage)
        put(store, "a")
        with pytest.raises(GroundworkError, match="502"):
            store.flush()
        put(store, "b")
        store.commit()
    assert (held(place.storage())[0], http.locks) == (["a", "b"], {})


@pytest.mark.parametrize("status", [401, 403, 500, 302])
def test_a_refusal_is_not_an_empty_state(http, status):
    http.fault = lambda method: status
    with pytest.raises(GroundworkError, match=f"status {status}"):
        Store(http.place().storage())


def self_signed():
    key, today = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=states"), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, today - day, today + day)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    certificate, pem = (
        builder.add_extension(names, False).sign(key, hashes.SHA256()),
        serialization.Encoding.PEM,
    )
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(pem).decode(), private.decode()


def test_both_ends_of_an_https_backend_are_verified(tmp_path):
    certificate, key = self_signed()
    (tmp_path / "pair").write_text(certificate + key)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cadata=certificate)
    context.load_cert_chain(tmp_path / "pair")
    context.verify_mode = ssl.CERT_REQUIRED
    server = HttpStates()
    server.socket = context.wrap_socket(server.socket, server_side=True)

    def read(**settings):
        given = {"address": f"https://127.0.0.1:{server.server_port}/x", "retry_max": 0, **settings}
        return server.place()._replace(settings=given).storage().read_state()

    client = {"client_certificate_pem": certificate, "client_private_key_pem": key}
    with serving(server):
        server.states["/x"] = b"{}"
        assert read(**client, client_ca_certificate_pem=certificate) == b"{}"
        assert read(**client, skip_cert_verification=True) == b"{}"
        with pytest.raises(OSError, match="CERTIFICATE_VERIFY_FAILED"):
            read(**client)
        with pytest.raises(OSError, match="failed"):
            read(client_ca_certificate_pem=certificate)


def test_the_state_module_breaks_only_the_lock_that_it_names(http, tmp_path):
    place = http.place()
    Folder(tmp_path).write('terraform {\n backend "http" {}\n}\n')
    place.storage().try_lock({"ID": "dead-job"})

    def unlock(**options):
        arguments = {"command": "unlock", "backend_config": place.settings, **options}
        return {"groundwork.infra.state": arguments, "register": "r", "ignore_errors": True}

    tasks = [unlock(), check("'ID: dead-job' in r.msg"), unlock(id="dead-job"), check("r is changed")]
    Ansible(tmp_path, **place.environment).tasks(tasks)
    assert http.locks == {}


def test_a_server_that_ignores_conditions_is_not_trusted_with_a_lock(s3, monkeypatch):
    send, place = Bucket.put, s3.place()
    monkeypatch.setattr(Bucket, "put", lambda bucket, key, content, **condition: send(bucket, key, content))
    with pytest.raises(GroundworkError, match="ignores conditional"), locked(place.storage(), "apply"):
        pass
    assert s3.keys(place) == []


def test_a_missing_bucket_is_not_an_empty_state(s3):
    place = s3.place()
    place.settings["bucket"] = "misspelled"
    with pytest.raises(GroundworkError, match="NoSuchBucket"):
        Store(place.storage())


@pytest.mark.parametrize("type", ["http", "s3", "pg"])
def test_an_unreachable_server_is_named_without_the_credentials(type, s3):
    server, place = f"127.0.0.1:{free_ports(1)[0]}", s3.place()
    settings = {
        "http": {"address": f"http://ops:{SECRET}@{server}/x?token={SECRET}", "retry_max": 0},
        "s3": place.settings | {"endpoints": {"s3": f"http://{server}"}, "max_retries": 0},
        "pg": {"conn_str": f"postgres://ops:{SECRET}@{server}/x"},
    }
    with pytest.raises(GroundworkError, match=server) as caught:
        Store(place._replace(type=type, settings=settings[type]).storage())
    assert SECRET not in str(caught.value)


def test_the_variables_of_the_process_are_not_used(s3, monkeypatch):
    place = s3.place()
    for name, value in {**place.environment, "AWS_PROFILE": "absent"}.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(GroundworkError, match="no credentials"):
        Store(place._replace(environment={}).storage())


def test_a_profile_and_an_assumed_role_give_credentials(s3, tmp_path):
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/credentials").write_text(
        f"[ops]\naws_access_key_id=ops\naws_secret_access_key={SECRET}\n"
    )
    place = s3.place()._replace(environment={"HOME": str(tmp_path), "AWS_PROFILE": "ops"})
    place.settings["assume_role"] = {"role_arn": "arn:aws:iam::123456789012:role/state", "duration": "1h"}
    place.settings["encrypt"] = True
    Store(place.storage()).commit()
    stored = s3.client.head_object(Bucket="states", Key=place.settings["key"])
    assert stored["ServerSideEncryption"] == "AES256"


def test_only_a_lock_of_ours_is_taken_over_when_its_lease_ends(s3):
    place = s3.place()

    def leave(holder):
        s3.client.put_object(Bucket="states", Key=place.settings["key"] + ".tflock", Body=json.dumps(holder))

    leave({"ID": "theirs", "Created": "2001-01-01T00:00:00Z"})
    with pytest.raises(GroundworkError, match="force-unlock theirs"), locked(place.storage(), "apply"):
        pass
    leave({"ID": "ours", "Lease": "1", "Heartbeat": "7", "Process": "elsewhere/1"})
    with locked(place.storage(), "apply"):
        assert s3.keys(place) == [".tflock"]
    assert s3.keys(place) == []


def test_only_the_state_and_its_predecessor_stay_in_the_bucket(s3, tmp_path):
    place = s3.place()
    for names in ("abc", "de"):
        with locked(storage := place.storage(), "apply"):
            store = Store(storage)
            for name in names:
                put(store, name)
                store.flush()
    store = Store(place.storage())
    store.commit()
    assert s3.keys(place) == ["", ".backup"]


def test_awx_jobs_in_fresh_folders_share_the_state_and_keep_no_credential(http, tmp_path):
    place, job = http.place(), tmp_path / "job"
    (tmp_path / "credential").write_text(hcl(place.settings | {"username": "ops", "password": SECRET}))
    awx = {"TF_BACKEND_CONFIG_FILE": tmp_path / "credential", "JOB_ID": 42, "XDG_CACHE_HOME": job / "cache"}
    holders = []
    http.fault = lambda method: holders.extend(http.locks.values())
    for name in ("apply", "sync"):
        (job / name).mkdir(parents=True)
        (job / name / "main.tf").write_text(
            'terraform {\n backend "http" {}\n}\n'
            'resource "ansible_host" "web" { name = "web" }\n'
            'terraform {\n required_providers {\n ansible = { source = "ansible/ansible" }\n}\n}\n' + RESOURCE
        )
    ansible = Ansible(tmp_path, AWX_PRIVATE_DATA_DIR=job, **awx)
    tasks = [
        {"groundwork.infra.provision": {"project_path": "job/apply", "backend_config": {"retry_max": 1}}},
        check(f"lookup('groundwork.infra.output', 'a', project_path='{job / 'sync'}') == 'Grüße %s'"),
    ]
    run = ansible.tasks(tasks, "-vvvv", "--diff", variables={"awx_user_name": "ops"})
    assert json.loads(holders[0])["Who"] == "AWX job 42, started by ops"
    (job / "sync/groundwork.yml").write_text("plugin: groundwork.infra.hosts\n")
    assert "web" in json.dumps(ansible.inventory(job / "sync/groundwork.yml")[0])
    assert SECRET not in run.output
    assert [path for path in job.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()] == []
