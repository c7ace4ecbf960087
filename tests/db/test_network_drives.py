"""SQLite keeps no write-ahead log on a bucket or a network drive."""

from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from connective.pairs.pair import Pair
from db.backups import back_up, restore
from db.database import Database
from db.labels.label import Label
from db.labels.purging import purge
from db.labels.store import LabelStore

pytestmark = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
LABEL = Label(Pair("犬だ", "猫だ"), "また")


@pytest.fixture
def mount(settings, monkeypatch):
    """Only the list of mounts is made up, since a test can't mount anything."""

    def mount_home_as(kind, options="rw"):
        mounts = [("/", "nfs", "rw"), (settings.home, kind, options), ("/mnt/share", "cifs", "rw")]
        listed = [SimpleNamespace(mountpoint=str(p), fstype=t, opts=o) for p, t, o in mounts]
        monkeypatch.setattr(psutil, "disk_partitions", lambda **_: listed)

    return mount_home_as


@pytest.mark.parametrize(
    ("kind", "options", "journal"),
    [
        *((kind, "rw", "wal") for kind in ("ext4", "overlay", "apfs", "NTFS")),
        *((kind, "rw", "delete") for kind in ("fuse", "fuse.hf-mount", "nfs4", "cifs", "virtiofs")),
        ("NTFS", "rw,remote", "delete"),
    ],
)
def test_the_journal_suits_the_file_system(settings, mount, kind, options, journal):
    mount(kind, options)
    with closing(Database(settings)) as database:
        assert database.outside_a_transaction("PRAGMA journal_mode")[0] == journal


def test_a_store_that_moved_to_a_bucket_keeps_all_in_one_file(settings, mount, tmp_path):
    with closing(Database(settings)) as database:
        saved = LabelStore(database).save(LABEL)
    mount("fuse")
    with closing(Database(settings)) as database:
        store = LabelStore(database)
        back_up(database, tmp_path / "a.db")
        purge(store, saved.pair_id)
        restore(settings, tmp_path / "a.db")
        assert list(store.current()) == [saved]
        assert list(settings.home.glob("tsunagi.db*")) == [settings.database_file]
