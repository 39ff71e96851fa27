import re
from uuid import UUID

import bcrypt
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.builtin.random.strings import (
    RandomPassword,
)
from support.projects import actions


def made(folder, type, arguments="", count=1):
    lines = arguments.replace("; ", "\n")
    folder.write(f'resource "{type}" "a" {{\ncount = {count}\n{lines}\n}}').apply()
    return [stored.attributes for stored in folder.state.objects.values()]


def test_a_seed_gives_what_it_gives_in_terraform(folder):
    assert made(folder, "random_integer", 'min = 1; max = 1000000; seed = "a"')[0]["result"] == 85583
    assert made(folder, "random_shuffle", 'input = range(6); seed = "a"')[0]["result"] == list("415320")


def test_a_string_has_its_minimums_and_only_allowed_characters(folder):
    arguments = 'length = 8; upper = false; min_numeric = 3; min_special = 2; override_special = "é"'
    results = [found["result"] for found in made(folder, "random_string", arguments, 50)]
    for result in results:
        assert re.fullmatch("[a-z0-9é]{8}", result)
        assert result.count("é") >= 2 and sum(map(str.isdigit, result)) >= 3
    assert not all(result[0].isdigit() for result in results)


def test_an_id_is_one_number_in_four_spellings(folder):
    [found] = made(folder, "random_id", 'byte_length = 2000; prefix = "p"')
    assert int(found["dec"][-30:]) == int(found["hex"][1:], 16) % 10**30
    assert found["b64_url"] == "p" + found["id"] == found["b64_std"].translate(str.maketrans("+/", "-_", "="))


def test_pets_and_uuids_have_their_form(folder):
    [pet] = made(folder, "random_pet", 'length = 4; prefix = "Db"; separator = "_"')
    assert re.fullmatch("Db(_[a-z]+){4}", pet["id"])
    assert [UUID(made(folder, f"random_uuid{n}")[0]["result"]).version for n in (4, 7)] == [4, 7]


def test_only_a_keeper_with_a_value_makes_a_new_one(folder):
    [before] = made(folder, "random_uuid")
    assert made(folder, "random_uuid", "keepers = { a = null }")[0]["id"] == before["id"]
    assert made(folder, "random_uuid", "keepers = { a = 1 }")[0]["id"] != before["id"]
    assert actions(folder.plan()) == {}


def test_a_password_from_an_old_release_is_kept_and_completed():
    for stored_hash in (None, bcrypt.hashpw(b"other", bcrypt.gensalt(4)).decode()):
        old = {"result": "hunter2", "number": False, "upper": None, "bcrypt_hash": stored_hash}
        new = RandomPassword().upgrade(0, old)
        assert [new[name] for name in ("result", "length", "numeric", "upper")] == ["hunter2", 7, False, True]
        assert bcrypt.checkpw(b"hunter2", new["bcrypt_hash"].encode())
