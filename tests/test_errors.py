"""Masking secrets in messages."""

import pytest

from pytest_orcha_golden.errors import redact


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://orcha:hunter2@db/x",
        "postgresql://orcha:hun/ter2@db/x",
        "postgresql://orcha:hun@ter2@db/x",
        "host=db password='hun ter2'",
        "password: hunter2",
        '{"api_key": "hunter2"}',
        "x-api-key: hunter2",
        "Authorization: Bearer hunter2",
        "https://host/?access_token=hunter2&x=1",
    ],
)
def test_a_secret_is_masked(text):
    assert "hun" not in redact(text) and "ter2" not in redact(text)


@pytest.mark.parametrize(
    "text", ["http://127.0.0.1:4566/mail/a@b", "password authentication failed", "max_tokens=100"]
)
def test_other_text_stays(text):
    assert redact(text) == text
