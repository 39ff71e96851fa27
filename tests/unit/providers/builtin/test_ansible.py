from support.projects import actions


def test_hosts_and_groups_change_in_place_and_empty_is_no_change(folder):
    folder.write("""
        terraform {
          required_providers {
            ansible = { source = "ansible/ansible", version = "~> 1.3" }
          }
        }
        resource "ansible_group" "web" { name = "web" }
        resource "ansible_host" "a" {
          name      = "first"
          groups    = [ansible_group.web.name]
          variables = { port = 22 }
        }
        output "a" { value = ansible_host.a }""").apply()
    folder.edit('"first"', '"second"').edit('name = "web" }', '\nname = "web"\nchildren = []\n}')
    assert actions(folder.apply()) == {"ansible_host.a": "update"}
    assert folder.outputs["a"] == {
        "id": "first",
        "name": "second",
        "groups": ["web"],
        "variables": {"port": "22"},
    }
