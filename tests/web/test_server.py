"""What the server refuses, through Flask's test client."""

from base64 import b64encode
from types import SimpleNamespace

import pytest

from derive.web.app import REQUEST_LIMIT, TEXT_LIMIT, create_app
from derive.web.jobs import perform

PROBLEM = "X_i ~ Poisson(lambda)\nfind MLE\n"


@pytest.fixture
def client():
    return create_app(SimpleNamespace(perform=perform), timeout=20).test_client()


@pytest.mark.parametrize(
    ("request_made", "status"),
    [
        ({"json": {"text": PROBLEM}, "headers": {"Origin": "http://localhost"}}, 200),
        ({"json": {"text": PROBLEM}, "headers": {"Origin": "http://other.test"}}, 403),
        ({"json": {"text": PROBLEM}, "headers": {"Origin": "http://localhost:1"}}, 403),
        ({"json": {"text": PROBLEM}, "headers": {"Host": "other.test"}}, 400),
        ({"data": {"text": PROBLEM}}, 415),
        ({"json": [PROBLEM]}, 400),
        ({"json": {"text": PROBLEM, "hint": "many"}}, 400),
        ({"json": {"text": "x" * (TEXT_LIMIT + 1)}}, 413),
        ({"json": {"text": PROBLEM, "files": {"a.csv": "A" * REQUEST_LIMIT}}}, 413),
    ],
)
def test_only_a_sound_request_from_the_page_is_answered(client, request_made, status):
    assert client.post("/read", **request_made).status_code == status


def test_a_file_on_disk_is_not_read_but_an_upload_is(client, tmp_path):
    on_disk = tmp_path / "counts.csv"
    on_disk.write_text("x\n123\n125\n")
    refused = client.post("/run", json={"text": f"{PROBLEM}data {on_disk}"}).json
    assert "not read" in refused["error"]["cause"]
    files = {"counts.csv": b64encode(on_disk.read_bytes()).decode()}
    assert (
        "124" in client.post("/run", json={"text": PROBLEM + "data counts.csv", "files": files}).json["html"]
    )


def test_an_error_gives_its_place(client):
    text = "theta > 0\nX_i ~ Poison(theta)\nfind MLE"
    error = client.post("/run", json={"text": text}).json["error"]
    assert error["line"] == 2
    assert text[slice(*error["span"])].startswith("Poison")
