import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.config.versions import satisfies
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from support.projects import Folder


def errors(folder):
    with pytest.raises(GroundworkError) as caught:
        folder.plan()
    return [f"{problem.span} {problem.summary}" for problem in caught.value.diagnostics]


def test_a_folder_with_no_configuration_is_no_order_to_destroy(tmp_path):
    folder = Folder(tmp_path).write('resource "terraform_data" "a" {}')
    folder.apply()
    (tmp_path / "main.tf").rename(tmp_path / "main.tf.txt")
    for attempt in (folder.apply, folder.destroy):
        with pytest.raises(GroundworkError, match="No configuration files"):
            attempt()
    assert folder.addresses == ["terraform_data.a"]


def test_all_bad_references_are_reported_at_once_with_near_names(tmp_path):
    folder = Folder(tmp_path).write(
        'variable "size" { default = 1 }\n'
        'resource "terraform_data" "a" { input = var.sise }\n'
        'output "a" { value = terraform_data.a.outptu }\n'
        'output "b" { value = each.key }\n'
    )
    with pytest.raises(GroundworkError) as caught:
        folder.plan()
    found = sorted(caught.value.diagnostics, key=lambda problem: problem.span)
    assert [problem.span.line for problem in found] == [2, 3, 4]
    assert 'Did you mean "size"?' in found[0].detail
    assert 'Did you mean "output"?' in found[1].detail


def test_a_block_with_no_instances_is_still_checked(tmp_path):
    folder = Folder(tmp_path).write('resource "terraform_data" "a" {\n count = 0\n input = upper([])\n}')
    assert errors(folder) == ["main.tf:3 Invalid function argument"]


def test_a_module_that_calls_itself_is_refused(tmp_path):
    folder = (
        Folder(tmp_path)
        .write('module "m" { source = "./m" }')
        .write('module "up" { source = "../" }', "m/main.tf")
    )
    assert errors(folder) == ["m/main.tf:1 Module calls itself"]


def test_recursion_through_a_link_ends_at_the_depth_limit(tmp_path):
    (tmp_path / "again").symlink_to(".")
    [found] = errors(Folder(tmp_path).write('module "m" { source = "./again" }'))
    assert found.endswith("Modules nest too deeply")


def test_modules_that_double_at_each_level_end_at_the_limit(tmp_path):
    folder = Folder(tmp_path).write('module "a" { source = "./m0" }')
    for level in range(25):
        calls = "".join(f'module "{name}" {{ source = "../m{level + 1}" }}\n' for name in "ab")
        folder.write(calls, f"m{level}/main.tf")
    [found] = errors(folder)
    assert found.endswith("Too many module calls")


def test_too_many_instances_are_refused(tmp_path):
    folder = Folder(tmp_path).write('resource "terraform_data" "a" { count = 1e12 }')
    assert errors(folder) == ["main.tf:1 Invalid count argument"]


def test_nested_counts_are_refused_together(tmp_path):
    folder = Folder(tmp_path).write('module "m" {\n source = "./m"\n count = 1000\n}')
    folder.write('resource "terraform_data" "a" { count = 100000 }', "m/main.tf")
    assert errors(folder) == ["m/main.tf:1 Too many instances"]


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        ("~> 3.14", True),
        ("~> 3.9", True),
        ("~> 3.13.0", False),
        ("~> 3", True),
        (">= 3.0, != 3.14.1", False),
        ("3.14.1", True),
        ("> 3.14.1-beta1", True),
        ("< 3.14", False),
    ],
)
def test_version_constraints(constraint, expected):
    assert satisfies("3.14.1", constraint) is expected


def test_lines_that_end_in_a_carriage_return_alone_are_not_read_as_one_comment(tmp_path):
    (tmp_path / "main.tf").write_bytes(b'# Machines\rresource "terraform_data" "a" {}\r')
    assert errors(Folder(tmp_path)) == ["main.tf:1 Invalid line ends"]


def test_an_import_names_no_other_provider_than_its_resource(tmp_path):
    folder = Folder(tmp_path).write(
        'provider "random" { alias = "other" }\nresource "random_id" "r" { byte_length = 2 }\n'
        'import {\n to = random_id.r\n id = "AAE"\n provider = random.other\n}'
    )
    assert errors(folder) == ["main.tf:6 Invalid import provider argument"]
    folder.edit("= random.other", "= random").apply()
    assert folder.addresses == ["random_id.r"]


@pytest.mark.parametrize(
    ("text", "summary"),
    [
        ('output "o" {\n value = 1\n depends_on = [null]\n}', "Invalid expression"),
        ('module "m" { source = "./\\u0000" }', "Unsupported module source"),
        ('variable "v" { const = true }\nmodule "m" { source = "./${var.v}" }', "Variables not allowed"),
        ('ephemeral "random_password" "p" {}', "Unsupported block type"),
    ],
)
def test_what_cannot_be_honoured_is_refused(tmp_path, text, summary):
    assert [found.partition(" ")[2] for found in errors(Folder(tmp_path).write(text))] == [summary]


@pytest.mark.parametrize(
    "calls",
    [
        'module "m" {\n source = "./m"\n count = 5000\n}',
        "".join(f'module "m{n}" {{ source = "./m" }}\n' for n in range(600)),
    ],
    ids=["instances", "calls"],
)
def test_a_large_module_that_is_used_many_times_is_refused(tmp_path, calls):
    module = "locals {\n" + "".join(f"l{n} = 1\n" for n in range(1000)) + "}"
    (found,) = errors(Folder(tmp_path).write(calls).write(module, "m/main.tf"))
    assert found.endswith("Too many blocks")


def test_a_file_whose_name_is_not_text_is_refused(tmp_path):
    assert errors(Folder(tmp_path).write("", "\udcff.tf")) == ["None Invalid file name"]


def test_a_variable_that_is_not_text_is_refused(tmp_path):
    folder = Folder(tmp_path, {"TF_VAR_v": "\udcff"}).write('variable "v" {}')
    assert errors(folder) == ["None Invalid value for input variable"]
