"""What each release left behind opens whole in this one. See `make` for how it was written."""

import json
import tarfile

import pytest

from core.accounts import local_owner
from core.projects import membership
from tests.installation import Installation
from tests.releases.make import RELEASES, fingerprint, row_counts
from tests.stored import pages_of

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.parametrize(
        "release", sorted(f.parent for f in RELEASES.glob("*/expected.json")), ids=lambda f: f.name
    ),
]


def assert_whole(release):
    expected = json.loads((release / "expected.json").read_text("utf-8"))
    expected["rows"]["core.auditentry"] += len(expected["exports"])  # the restore itself
    assert expected["rows"].items() <= row_counts().items()
    for slug, exports in expected["exports"].items():
        owner = membership(local_owner(), slug)
        for what, then in exports.items():
            assert fingerprint(owner, what, then["keys"]) == then, (slug, what)


def test_its_backup_is_restored(cli, release):
    cli("restore", release / "projects.backup")

    assert_whole(release)
    assert len(pages_of(membership(local_owner(), "everything"))) > 30


def test_its_data_folder_opens(cli, release, tmp_path):
    with tarfile.open(release / "home.tar.xz") as archive:
        for file in filter(tarfile.TarInfo.isfile, archive):
            (tmp_path / "home" / file.name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "home" / file.name).write_bytes(archive.extractfile(file).read())

    Installation(tmp_path).run("backup", "opened.backup")

    cli("restore", tmp_path / "opened.backup")
    assert_whole(release)
