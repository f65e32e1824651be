import pytest

from footfall.accounts import saved_filters
from tests.web.clients import make_user

HENAN = {"name": " 河南 ", "filters": ["province==CN-HA", "path=*/product/*"]}


@pytest.fixture
def path(site):
    return f"/sites/{site.id}/filters"


def names(client, path):
    return [(each["name"], each["shared"]) for each in client.get(path).json()]


def test_a_filter_is_ones_own_unless_an_owner_shares_it(clients, site, other_site, path):
    owner, viewer = (clients.user(sites={site.id: role}) for role in ("owner", "viewer"))
    own = viewer.post(path, json=HENAN).json()
    shared = owner.post(path, json=HENAN | {"name": "All", "shared": True}).json()
    assert (own["filters"], names(viewer, path)) == (HENAN["filters"], [("All", True), ("河南", False)])
    assert names(owner, path) == names(clients.token(), path) == [("All", True)]
    assert names(clients.token(), f"/sites/{other_site.id}/filters") == []

    assert viewer.post(path, json=HENAN | {"shared": True}).status_code == 403
    assert clients.token().post(path, json=HENAN).status_code == 403
    assert viewer.delete(f"{path}/{shared['id']}").status_code == 403
    assert owner.delete(f"{path}/{own['id']}").status_code == 404
    assert [viewer.delete(f"{path}/{own['id']}").status_code for _ in range(2)] == [204, 404]


def test_saving_a_name_again_replaces_it_and_a_bad_filter_is_refused(clients, site, path):
    viewer = clients.user(sites={site.id: "viewer"})
    for filters in (["path==/a"], ["path==/b"]):
        viewer.post(path, json=HENAN | {"filters": filters}).raise_for_status()
    assert [each["filters"] for each in viewer.get(path).json()] == [["path==/b"]]
    for bad in ({"filters": ["provinz==x"]}, {"filters": []}, {"filters": [""]}, {"name": " "}):
        assert viewer.post(path, json=HENAN | bad).status_code == 400


def test_filters_go_with_their_user_and_their_site(install, clients, site, path):
    admin, user = clients.user(admin=True), make_user(install)
    saved = saved_filters.SavedFilter(site=site.id, user=user.id, name="x", filters=("path==/",))
    saved_filters.records(install).put(saved.id, saved)
    admin.post(path, json=HENAN | {"shared": True}).raise_for_status()
    admin.delete(f"/users/{user.id}").raise_for_status()
    assert [each.name for each in saved_filters.seen_by(install, site.id, user.id)] == ["河南"]
    admin.delete(f"/sites/{site.id}").raise_for_status()
    assert saved_filters.seen_by(install, site.id, user.id) == []
