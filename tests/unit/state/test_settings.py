"""Backend settings: where they come from, what is refused, and what is recorded. Nothing here connects."""

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from ansible_collections.groundwork.infra.plugins.plugin_utils.state.location import Location
from support.projects import Folder
from support.state_servers import SECRET, Place

S3 = {
    "bucket": "b",
    "key": "k",
    "region": "r",
    "endpoint": "http://127.0.0.1:1",
    "skip_metadata_api_check": True,
}
HTTP = {"address": "http://127.0.0.1:1/state"}
RESOURCE = 'resource "terraform_data" "a" {}\n'


def block(tmp_path, type, settings=None):
    Folder(tmp_path).write(Place(type, settings or {}, {}).block + RESOURCE)


@pytest.mark.parametrize(
    ("type", "settings", "message"),
    [
        ("s3", S3 | {"dynamodb_table": "locks"}, "use_lockfile"),
        ("s3", S3 | {"allowed_account_ids": ["1"]}, 'does not support the setting "allowed_account_ids"'),
        ("s3", S3 | {"endpoints": {"sso": "x"}}, "endpoints.sso"),
        ("s3", S3 | {"buckett": "x"}, 'Did you mean "bucket"'),
        ("s3", S3 | {"region": None}, "AWS_REGION"),
        ("s3", S3 | {"key": "/k"}, "must not begin"),
        ("s3", S3 | {"encrypt": SECRET}, "true or false"),
        ("s3", S3 | {"secret_key": SECRET}, "together"),
        ("s3", S3 | {"encrypt": True, "sse_customer_key": SECRET}, "256 bits"),
        ("s3", S3 | {"kms_key_id": "x"}, "without encrypt"),
        ("http", {}, "TF_HTTP_ADDRESS"),
        ("http", {"address": f"ftp://ops:{SECRET}@127.0.0.1"}, "must be a URL"),
        ("http", {"address": f"http://ops:{SECRET}/x@127.0.0.1"}, "must be a URL"),
        ("http", HTTP | {"lock_address": HTTP["address"]}, "unlock_address"),
        ("pg", {}, "PG_CONN_STR"),
        ("pg", {"conn_str": SECRET}, "not a PostgreSQL connection string"),
        ("pg", {"conn_str": f"postgres://ops:x@{SECRET}@127.0.0.1/db"}, "percent-encode"),
        ("pg", {"conn_str": f"postgres://ops:{SECRET}/x@127.0.0.1/db"}, "percent-encode"),
        ("local", {"paths": "x"}, 'Did you mean "path"'),
    ],
)
def test_a_bad_setting_is_refused_and_not_quoted(tmp_path, type, settings, message):
    block(tmp_path, type)
    with pytest.raises(GroundworkError, match=message) as caught:
        Location(tmp_path, {}, settings=settings).storage()
    assert SECRET not in str(caught.value)


@pytest.mark.parametrize("text", [f"password = {SECRET}", f'password "{SECRET}"', "endpoints {\n}"])
def test_a_bad_settings_file_is_refused_and_not_quoted(tmp_path, text):
    block(tmp_path, "http", HTTP)
    (tmp_path / "given").write_text(text)
    with pytest.raises(GroundworkError, match="given:1") as caught:
        Location(tmp_path, {"TF_BACKEND_CONFIG_FILE": "given"}).storage()
    assert SECRET not in str(caught.value)


def test_later_sources_win(tmp_path):
    block(tmp_path, "s3", S3)
    (tmp_path / "given").write_bytes(b'\xef\xbb\xbfbucket = "file"\r\nkey = "file"')
    location = Location(tmp_path, {"TF_BACKEND_CONFIG_FILE": "given"}, "blue", settings={"key": "option"})
    assert location.storage().name == "s3://file/env:/blue/option at http://127.0.0.1:1"


def test_settings_without_a_block_are_refused(tmp_path):
    (tmp_path / "given").write_text('path = "x"')
    with pytest.raises(GroundworkError, match="TF_BACKEND_CONFIG_FILE"):
        Location(tmp_path, {"TF_BACKEND_CONFIG_FILE": "given"}).storage()


def test_a_withheld_credential_is_not_replaced_by_one_for_another_place(tmp_path):
    block(tmp_path, "pg")
    url = f"postgres://ops:{SECRET}@127.0.0.1:1/"
    for _ in range(2):
        Location(tmp_path, {}).initialise({"conn_str": url + "one"}, keep_credentials=False)
    assert SECRET not in (tmp_path / ".terraform/terraform.tfstate").read_text()
    assert "/one" in Location(tmp_path, {"PG_CONN_STR": url + "one"}).storage().name
    with pytest.raises(GroundworkError, match=r"initialised for postgres://127\.0\.0\.1:1/one"):
        Location(tmp_path, {"PG_CONN_STR": url + "two"}).storage()
    with pytest.raises(GroundworkError, match="init_reconfigure"):
        Location(tmp_path, {}).initialise({"conn_str": url + "two"}, keep_credentials=False)


def test_migration_never_overwrites_another_state(tmp_path):
    for name in ("one", "two"):
        block(tmp_path / name, "local", {"path": f"../{name}.tfstate"})
        Location(tmp_path / name, {}).initialise({})
        Folder(tmp_path / name).apply()
    before = (tmp_path / "two.tfstate").read_bytes()
    with pytest.raises(GroundworkError, match="holds another state"):
        Location(tmp_path / "one", {}).initialise({"path": "../two.tfstate"}, migrate=True)
    assert (tmp_path / "two.tfstate").read_bytes() == before


def test_under_awx_state_in_the_job_folder_can_be_planned_but_not_applied(tmp_path):
    folder = Folder(tmp_path / "job/project", {"AWX_PRIVATE_DATA_DIR": str(tmp_path / "job")}).write(RESOURCE)
    assert folder.plan().has_changes
    with pytest.raises(GroundworkError, match="outlives the job"):
        folder.apply()
    assert folder.addresses == []
    block(folder.path, "local", {"path": str(tmp_path / "volume/state")})
    folder.apply()
    assert folder.addresses == ["terraform_data.a"]
