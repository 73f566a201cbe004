"""Where a pipeline's services are, and whether they may be written to."""

import ipaddress
import os
import re
from itertools import zip_longest
from urllib.parse import urlsplit

from psycopg import ProgrammingError
from psycopg.conninfo import conninfo_to_dict

from pytest_orcha_golden.errors import InputError, register_secret
from pytest_orcha_golden.suite.spec import OrchaSettings


def connection_parameters(database: str) -> dict[str, str]:
    # libpq's own message is left out, as it quotes the text at fault, which may be the password.
    malformed = InputError(
        "`database` is not a PostgreSQL address. Write it as postgresql://USER@HOST:5432/NAME, "
        "and percent-encode any @, / or % in a password."
    )
    try:
        parameters = {key: str(value) for key, value in conninfo_to_dict(database).items()}
    except (ProgrammingError, UnicodeError):
        raise malformed from None
    # A bare @ or / in a password spills its rest into these fields, which messages do show.
    if (
        re.search(r"^[^/]+@", parameters.get("host", ""))
        or re.search(r"[^\d,]", parameters.get("port", ""))
        or ("://" in database and "@" in parameters.get("dbname", ""))
    ):
        raise malformed
    for key in ("password", "sslpassword"):
        register_secret(parameters.get(key, ""))
    return parameters


def why_read_only(settings: OrchaSettings) -> str | None:
    """The reason and its remedy, or None for a pipeline that may be written to."""
    if settings.writable is not None:
        return None if settings.writable else "it says `writable: false`. Pick another pipeline."
    if host := _remote_database_host(connection_parameters(settings.database)):
        reason = f"its database ({host}) is not known to be on this machine"
    elif not is_local_endpoint(settings.endpoint):
        reason = f"its endpoint ({settings.endpoint or 'AWS itself'}) is not on this machine"
    else:
        return None
    return f"{reason}. If tests may create and delete data there, give it `writable: true`."


def is_local_endpoint(endpoint: str | None) -> bool:
    if endpoint is None:
        return False
    try:
        parts = urlsplit(endpoint)
        valid = parts.scheme in ("http", "https") and parts.port != 0 and "\\" not in endpoint
    except ValueError:
        valid = False
    if not valid or not parts.hostname:
        raise InputError(f"`endpoint` is not a URL: {endpoint!r}. Write it as http://127.0.0.1:4566.")
    return _is_local(parts.hostname)


def _remote_database_host(parameters: dict[str, str]) -> str | None:
    """Any host that libpq might try. For each, `hostaddr` wins over `host`."""
    service = parameters.get("service", os.environ.get("PGSERVICE"))
    if service is not None and not parameters.keys() >= {"host", "hostaddr"}:
        return f"service {service}"
    hosts, addresses = (
        parameters.get(key, os.environ.get(f"PG{key.upper()}", "")).split(",") for key in ("host", "hostaddr")
    )
    for host, address in zip_longest(hosts, addresses, fillvalue=""):
        is_socket = not address and host[:1] in ("", "/", "@")
        if not is_socket and not _is_local(address or host):
            return address or host
    return None


def _is_local(host: str) -> bool:
    """Names are not looked up: what one resolves to can change between the check and the write."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return address.is_loopback or address.is_unspecified
