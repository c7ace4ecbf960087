"""Every test here runs on both databases."""

import os
import uuid

import pytest

from connective.runtime.settings import Settings


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request, settings, monkeypatch):
    if request.param == "sqlite":
        yield settings
        return
    if not (server := os.environ.get("TSUNAGI_TEST_POSTGRESQL")):
        pytest.skip("TSUNAGI_TEST_POSTGRESQL names no server")
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING UTF8 LOCALE 'C'")
        monkeypatch.setenv("TSUNAGI_DATABASE_URL", f"{server}/{name}")
        yield Settings()
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
