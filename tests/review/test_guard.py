from urllib.parse import urlsplit

import pytest

from plosive import PlosiveError
from plosive.review.server import listen

PATHS = ("", "main.js", "api/corpus", "api/samples/0?start=0&end=1&rate=16000")


def test_nothing_is_served_without_the_secret(review):
    secret = urlsplit(review.server.address).path.strip("/")
    for path in PATHS:
        assert review.request(path).status == 200
        for wrong in ("", f"/{secret[:-1]}", f"/{secret}x", "/%C3%A9"):
            response = review.request(f"{wrong}/{path}")
            assert response.status == 403
            assert secret not in f"{response.headers}{response.body}"


def test_other_host_names_and_origins_are_refused(review):
    port = urlsplit(review.server.address).port
    marks = {"aspect": "marks", "seen": [[None] * 7], "to": [0.1, 0.12, *[None] * 4, "corrected"]}
    body = {"since": 0, "changes": [{"recording": 8, "number": 1, **marks}]}
    for headers in (
        {"Host": f"site.invalid:{port}"},
        {"Host": f"127.0.0.1.site.invalid:{port}"},
        {"Origin": "http://site.invalid"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
    ):
        assert review.request("api/corpus", **headers).status == 403
        assert review.request("api/sync", body, **headers).status == 403
    assert not review.corpus.revision
    own = {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}
    assert review.request("api/sync", body, **own).status == 200
    assert review.corpus.revision


def test_the_address_given_to_the_browser_works_once(review):
    path = urlsplit(review.server.launch_address).path
    assert path not in review.server.address
    assert review.request(path).headers["Location"] == urlsplit(review.server.address).path
    assert review.request(path).status == 403


@pytest.mark.parametrize(
    "path", ["../routes.py", "..%2Froutes.py", "api/samples/9", "api/samples/-1", "api/tiers/s0"]
)
def test_only_the_page_and_the_given_recordings_are_served(review, path):
    assert review.request(f"{path}?start=0&end=1&rate=16000").status == 404


def test_the_page_may_load_nothing_from_elsewhere(review):
    assert "default-src 'self'" in review.request("").headers["Content-Security-Policy"]


def test_it_listens_on_loopback_and_names_a_port_that_is_taken():
    with listen() as listener:
        host, port = listener.getsockname()
        assert host == "127.0.0.1"
        with pytest.raises(PlosiveError, match=f"--port {port}: .*choose another"):
            listen(port)
