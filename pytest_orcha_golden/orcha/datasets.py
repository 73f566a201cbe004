"""A tenant and its master data in the form that Orcha stores."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from pytest_orcha_golden.orcha.database import StatementError, Transaction, as_json
from pytest_orcha_golden.orcha.ids import new_id
from pytest_orcha_golden.orcha.journal import Entry
from pytest_orcha_golden.suite import master_data
from pytest_orcha_golden.suite.master_data import Account, BusinessPartner, CostCenter, MasterData
from pytest_orcha_golden.suite.model import Tenant

_KEYS: dict[type, dict[str, str]] = {
    Account: {field.name: field.encode_name for field in msgspec.structs.fields(Account)},
    CostCenter: {"number": "Cost Center Num", "name": "Cost Center", "description": "Description"},
    BusinessPartner: {field.name: field.encode_name for field in msgspec.structs.fields(BusinessPartner)},
}


class Datasets(Struct, frozen=True):
    """Each field holds the `data` of the rows in use, and names its `read_` and `insert_` statements."""

    accounts: list[Any]
    cost_centers: list[Any]
    business_partners: list[Any]

    @classmethod
    def of(cls, data: MasterData) -> "Datasets":
        tables = (data.chart_of_accounts, data.cost_centers, data.business_partners)
        return cls(*([list(map(_stored, entries))] if entries else [] for entries in tables))

    @classmethod
    def read(cls, transaction: Transaction, tenant_id: str) -> "Datasets":
        tables = (transaction.run(f"read_{name}", tenant_id=tenant_id) for name in cls.__struct_fields__)
        return cls(*([row["data"] for row in rows] for rows in tables))

    def insert(self, transaction: Transaction, tenant_id: str) -> None:
        for name, datasets in msgspec.structs.asdict(self).items():
            for position, data in enumerate(datasets):
                transaction.run(
                    f"insert_{name}", id=new_id(), tenant_id=tenant_id, data=as_json(data), position=position
                )

    def master_data(self) -> MasterData:
        return MasterData(
            tuple(sorted(_entries(Account, "read_accounts", self.accounts), key=_by_number)),
            tuple(sorted(_entries(CostCenter, "read_cost_centers", self.cost_centers), key=_by_number)),
            tuple(_entries(BusinessPartner, "read_business_partners", self.business_partners)),
        )


def insert_tenant(transaction: Transaction, entry: Entry, details: Tenant, unique_name: str) -> None:
    transaction.run(
        "create_tenant",
        tenant_id=entry.id,
        organization_id=entry.organization_id,
        unique_name=unique_name,
        name=details.name,
        country=details.country,
        vat_id=details.vat_id,
        tax_id=details.tax_id,
        address=details.address,
    )


def _stored(entry: object) -> dict[str, str]:
    return {key: getattr(entry, field) for field, key in _KEYS[type(entry)].items()}


def _entries(
    kind: type[master_data.Entry], statement: str, datasets: Sequence[Any]
) -> Iterator[master_data.Entry]:
    keys = _KEYS[kind]
    required = next(iter(keys.values()))
    for data in datasets:
        is_table = isinstance(data, list) and all(isinstance(record, dict) for record in data)
        if not is_table or (data and not any(required in record for record in data)):
            raise StatementError(
                f"Statement {statement} must return `data` as a JSON array of objects with the keys "
                f"{', '.join(keys.values())}. Replace it in the pipeline's `sql:` file by one that does."
            )
        for record in data:
            if _text(record.get(required)):
                yield kind(**{field: _text(record.get(key)) for field, key in keys.items()})


def _text(value: object) -> str:
    return "" if value is None else str(value).strip()


def _by_number(entry: Account | CostCenter) -> str:
    """900 comes before 1000."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(30), entry.number)
