import pytest
from support.samples import ROOT

from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.orcha.statements import load_statements


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_replacement_as_editors_save_it(tmp_path, encoding):
    text = "-- 5% für\r\n--name:delete_documents\r\nSELECT 'ä;%%'; -- x\r\nSELECT %(document_ids)s\r\n"
    (path := tmp_path / "own.sql").write_bytes(text.encode(encoding))
    statements = load_statements(replacements=path)
    assert statements["delete_documents"].commands == ("SELECT 'ä;%%'", "SELECT %(document_ids)s")
    assert [name for name, statement in statements.items() if statement.replaced] == ["delete_documents"]


def test_every_mistake_is_reported_with_its_line(tmp_path):
    (path := tmp_path / "own.sql").write_text(
        "-- name: list_tenant\nSELECT 1;\n"
        "-- name: read_accounts\nSELECT %(tenant)s LIKE 'a%';\n"
        "-- name: read_edges\n"
        "-- name: list_tenants\nSELECT 1;\n-- name: list_tenants\nSELECT 2;\n"
    )
    with pytest.raises(InputError) as caught:
        load_statements(replacements=path)
    assert str(caught.value).replace(str(path), "own.sql").splitlines() == [
        "own.sql:1: there is no statement 'list_tenant'. Did you mean 'list_tenants'?",
        "own.sql:3: read_accounts is given no parameter 'tenant'. Did you mean 'tenant_id'?",
        "own.sql:3: read_accounts has a lone %. Write a parameter as %(name)s, and a percent sign as %%.",
        "own.sql:5: read_edges has no SQL. To make it do nothing, write: SELECT 1;",
        "own.sql:8: list_tenants also stands at own.sql:6. Keep one of the two.",
    ]


def test_sql_without_a_name_is_not_passed_over(tmp_path):
    (path := tmp_path / "own.sql").write_text("SELECT 1;")
    with pytest.raises(InputError, match="no name"):
        load_statements(replacements=path)


def test_the_manual_lists_every_statement():
    manual = (ROOT / "docs/orcha.md").read_text()
    assert [name for name in load_statements() if f"`{name}`" not in manual] == []
