import json
import uuid

from pytest_orcha_golden.suite.manifest import load_manifest
from pytest_orcha_golden.suite.master_data import Account, CostCenter, MasterData

ACCOUNTS = (
    Account("0400", 'Möbel, "groß"; schwer', "zwei\nZeilen", "AV"),
    Account("900", "=SUM(A1)", "-19 %"),
    Account("1000", "Kasse"),
)
CENTERS = (CostCenter("20", "IT"), CostCenter("100", "Büro", "Empfang"))


def add_dataset(stack, table, tenant_id, data, in_use):
    stack.sql(
        f"INSERT INTO {table} VALUES (%s, %s, %s, %s)", uuid.uuid4(), tenant_id, json.dumps(data), in_use
    )


def test_what_is_in_use_is_sorted_and_reads_back_unchanged(stack, tmp_path, cli):
    tenant_id = stack.add_tenant(master_data=MasterData(ACCOUNTS[::-1], CENTERS[1:]))
    add_dataset(stack, "gl_accounts_dataset", tenant_id, [{"number": "1"}], False)
    add_dataset(stack, "cost_center_dataset", tenant_id, [{"Cost Center Num": "1"}], None)
    second = [{"Cost Center Num": 20, "Cost Center": "IT ", "Description": None}, {"Cost Center Num": "100"}]
    add_dataset(stack, "cost_center_dataset", tenant_id, second, 1)
    stack.write_manifest(tmp_path, writable=False)
    status, output = cli("export")
    assert status == 0
    assert "the first was taken: 100" in output
    files = {name: f"export/{name}.csv" for name in ("chart-of-accounts", "cost-centers")}
    assert [(tmp_path / name).read_text().splitlines()[0] for name in files.values()] == [
        "number,name,description,balance_position",
        "number,name,description",
    ]
    (tmp_path / "back.yaml").write_text(json.dumps({"defaults": {"master-data": files}, "cases": []}))
    assert load_manifest(tmp_path / "back.yaml").tenant.master_data == MasterData(ACCOUNTS, CENTERS)


def test_the_tenant_is_never_guessed(stack, tmp_path, cli):
    ids = [stack.add_tenant(name, MasterData(ACCOUNTS)) for name in ("Süd GmbH", "Nord AG", "Nord AG")]
    stack.add_tenant("Leer KG")
    stack.write_manifest(tmp_path)
    for arguments, message in [
        ((), "There are 4 tenants."),
        (("--tenant", "nord ag"), ids[2]),
        (("--tenant", "Süd"), "There is no tenant called 'Süd'"),
        (("--tenant", "Leer KG"), "no chart of accounts"),
    ]:
        status, output = cli("export", *arguments)
        assert status == 2
        assert message in output
    assert not (tmp_path / "export").exists()
    for wanted, tenant_id in (("SÜD GmbH", ids[0]), (ids[1], ids[1])):
        assert json.loads(cli("export", "--tenant", wanted, "--json")[1])["tenant"]["id"] == tenant_id


def test_an_edited_file_is_replaced_only_by_force(stack, tmp_path, cli):
    stack.add_tenant(master_data=MasterData(ACCOUNTS, CENTERS))
    stack.write_manifest(tmp_path)
    (edited := tmp_path / "cost-centers.csv").write_text("edited")
    assert (cli("export", "-o", ".")[0], list(tmp_path.glob("*.csv")), edited.read_text()) == (
        2,
        [edited],
        "edited",
    )
    assert cli("export", "-o", ".", "--force")[0] == 0
    assert "Empfang" in edited.read_text()


def test_other_keys_are_an_error_and_not_an_empty_file(stack, tmp_path, cli):
    add_dataset(stack, "cost_center_dataset", stack.add_tenant(), [{"Kostenstelle": "1"}], 0)
    stack.write_manifest(tmp_path)
    status, output = cli("export")
    assert status == 2
    assert "Statement read_cost_centers must return" in output
