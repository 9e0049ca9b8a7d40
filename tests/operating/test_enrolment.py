"""Keys, rosters and settings, and what `site check` says when one is wrong."""

import socket
import threading
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from coordinator.scheduler import Scheduler
from federation.errors import FedmineError, PartyError
from federation.members.identity import Identity
from federation.wire import grpc_call
from federation.wire.wire_pb2 import Reply
from fedmine.client import Client
from site_node.network import coordinator_client
from site_node.network.connection import open_channel
from tests.operating.world import DATASET, HUB, PATIENCE, SITES, eventually


def connected(world):
    return world.parties[HUB].figures()["connected_sites"]


def test_init_keeps_the_key_private_and_never_overwrites_it(cli):
    assert cli("site", "init", "clinic").status == 0
    key = Path("clinic/key.pem").read_bytes()
    assert Path("clinic/key.pem").stat().st_mode & 0o777 == 0o600
    assert "already has a key.pem" in cli("site", "init", "clinic").err
    assert Path("clinic/key.pem").read_bytes() == key
    assert "no roster yet" in cli("site", "run", "clinic").err
    assert "cannot name a site" in cli("site", "init", "x", "--name", "../y").err
    assert "reserved" in cli("site", "init", "x", "--name", "Coordinator").err
    assert "a host and a port" in cli("coordinator", "init", "hub", "--address", "hub").err
    assert "has no site.toml" in cli("site", "check", "nowhere").err


def test_every_commented_line_of_the_templates_is_valid(make, cli):
    world = make(("a",))
    cli("site", "init", "new")
    cli("coordinator", "init", "hub", "--address", "hub.example.org:7443")
    for home in (type(world.homes["a"])("new"), type(world.hub)("hub")):
        lines = home.settings_path.read_text().splitlines()
        live = [
            line[2:] if line.startswith("# [") or (" = " in line[:30] and line[0] == "#") else line
            for line in lines
        ]
        home.settings_path.write_text("\n".join(x for x in live if not x.startswith("approve")))
        assert home.settings().metrics_port == 9464
    assert home.settings().listen_address == "0.0.0.0:7443"


def test_a_wrong_card_or_roster_is_refused(make, cli):
    world = make()
    cli("site", "init", "twin", "--name", "a")
    cli("site", "init", "A", "--name", "B")
    Path("old.pem").write_bytes(Identity.create("old", timedelta(hours=-1)).card.pem)
    for card, problem in [
        ("twin/card.pem", "add --replace"),
        ("A/card.pem", "differ only in case"),
        ("a/key.pem", "not a card"),
        ("old.pem", "has expired"),
        ("coordinator/card.pem", "reserved"),
        ("none.pem", "check the path"),
    ]:
        assert problem in cli("coordinator", "add", HUB, card).err
    roster, fingerprint = world.hub.roster_path, world.hub.pinned().roster.fingerprint
    assert "does not match" in cli("site", "join", "twin", roster).err
    assert "has no card for B" in cli("site", "join", "A", roster).err
    assert "not a roster" in cli("site", "join", "a", "a/site.toml").err
    assert "not the one that you gave" in cli("site", "join", "a", roster, "--fingerprint=0").err
    assert fingerprint in cli("site", "join", "a", roster, "--fingerprint", fingerprint).out

    Path("soon.pem").write_bytes(Identity.create("soon", timedelta(days=9)).card.pem)
    assert "the card of soon expires on" in cli("coordinator", "add", HUB, "soon.pem").err
    assert "the card of soon expires on" in cli("site", "join", "a", roster).err


def test_a_removed_member_is_cut_off_and_sites_follow_only_when_they_join(make, cli):
    world = make((*SITES, "d"), policy="").start()
    eventually(lambda: connected(world) == 4)
    job = world.submit()
    assert cli("coordinator", "remove", HUB, "d").status == 0
    assert "no site named 'd'" in world.end_of(job).reason
    assert connected(world) == 3
    assert "does not accept this site's card" in cli("site", "check", "d").err
    assert "add --replace" in cli("coordinator", "add", HUB, "d/card.pem").err

    assert "coordinator has another roster" in cli("site", "check", "a").err
    with pytest.raises(FedmineError, match="pinned another roster"):
        world.submit(sites=SITES)
    rejoin(world, "Removed: d")


def rejoin(world, change):
    for site in SITES:
        world.configure(site, 'approve = "always"')
        assert world.join(site) == [change]
    roster = world.hub.pinned().roster
    eventually(
        lambda: all(
            party._membership.roster == roster
            for party in world.parties.values()
            if party is not world.parties.get("d")
        )
    )
    assert world.run().state == "succeeded"


def test_keys_rotate_while_all_keep_running(make, cli):
    world = make().start()
    old, job = world.homes["a"].membership(), world.run().id
    cli("site", "rotate", "a")
    assert world.run().state == "succeeded"
    assert cli("coordinator", "add", HUB, "a/new-card.pem", "--replace").status == 0
    rejoin(world, "New key: a")
    assert sorted(path.name for path in Path("a").glob("*.pem")) == ["card.pem", "key.pem"]
    assert world.client().status(job).state == "succeeded"
    with coordinator_client.Asker(old) as asker, pytest.raises(PartyError):
        asker.greet()

    cli("coordinator", "rotate", HUB)
    eventually(lambda: connected(world) == 0)
    assert "the key was rotated" in cli("site", "check", "b").err
    rejoin(world, "New key: coordinator")


def test_check_shows_the_data_and_says_why_the_coordinator_is_out_of_reach(make, cli, monkeypatch):
    world = make()
    Path("a/conditions.csv").write_text("PATIENT,DESCRIPTION\np1,Flu\n,Cough\np2,Flu\np3,Flu\n")
    world.configure(
        "a", "", datasets=DATASET.replace("item =", 'blank_keys = "separate"\ncolumns =')
    )
    run = cli("site", "check", "a")
    assert (
        "4 records, 2 items, 25.0% with a blank key" in run.out and "p1: DESCRIPTION=Flu" in run.out
    )
    assert run.status == 1 and "nothing listens there" in run.err

    world.start(HUB)
    assert cli("site", "check", "a").status == cli("coordinator", "check", HUB).status == 0
    with monkeypatch.context() as patch:
        patch.setattr(
            coordinator_client, "version_metadata", lambda: ((grpc_call.VERSIONS_HEADER, "7"),)
        )
        assert "version 7 and the coordinator 2" in cli("site", "check", "a").err

    def hang_up(listener):
        with suppress(OSError):
            while True:
                listener.accept()[0].close()

    Path("a/conditions.csv").write_text("PATIENT,DESCRIPTION\np1,Flu\n")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=hang_up, args=(listener,), daemon=True).start()
        world.configure("a", "", head=f'address = "127.0.0.1:{listener.getsockname()[1]}"')
        assert "does not complete TLS" in cli("site", "check", "a").err

        def unknown_name(*_):
            raise socket.gaierror

        monkeypatch.setattr(socket, "create_connection", unknown_name)
        assert "does not resolve" in cli("site", "check", "a").err


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("floor = 5", "floor belongs under a line that reads [policy]"),
        (DATASET + 'approve = "always"', "approve belongs under"),
        ("budget = 5", "budget belongs under a line that reads [policy]"),
        ("[policy]\nbudget = -1", "policy.budget must be greater than or equal to 0"),
        ("[policy]\nmax_epsilon = true", "policy.max_epsilon must be a valid number"),
        ("[policy]\nmax_delta = 0.5", "policy.max_delta must be less than or equal to 0.01"),
        ("[datasets.x]\nshares_budget_with = 1", "shares_budget_with must name data sets"),
        ("[policy]\nflor = 5", "no option policy.flor"),
        ("[policy]\nfloor = 0", "policy.floor must be greater than or equal to 1"),
        ('[policy]\napprove = "yes"', 'must be "ask", "always", or rules'),
        ("[[policy.approve]]", "must name a submitter"),
        ('[[policy.approve]]\nsubmiter = "a"', "did you mean submitter"),
        ('[policy]\nweights = "false"', "weights must be true or false"),
        ('[[datasets.visits]]\nitem = "x"', "datasets.visits: path is missing"),
        ('[[datasets]]\npath = "x"', "need names"),
        ('[datasets.visits]\npath = "none.csv"', "no such file"),
        ("[deadlines]\nsilence = 0", "deadlines.silence must be greater than 0"),
        ('name = "other"', "name must stay 'a'"),
        ("name = ", "not TOML"),
        ("", "add a [[datasets.NAME]] table"),
    ],
)
def test_a_mistake_in_site_toml_is_named(make, cli, text, problem):
    world = make(("a",))
    world.homes["a"].settings_path.write_text(text)
    world.homes["a"].roster_path.unlink()
    assert problem in cli("site", "check", "a").err


def test_the_standard_health_check_answers_a_member(make):
    member = make().start(HUB).homes["a"].membership()
    with open_channel(member.identity, member.roster, member.address) as channel:
        answer = HealthStub(channel).Check(HealthCheckRequest(), timeout=PATIENCE)
    assert answer.status == HealthCheckResponse.SERVING


def test_a_coordinator_that_is_slow_to_answer_does_not_blame_the_card(make, cli, monkeypatch):
    world, told = make().start(HUB), threading.Event()
    world.callback(told.set)
    monkeypatch.setattr(Scheduler, "answer", lambda *_: told.wait(PATIENCE) and Reply())
    with Client("a", patience=0.3) as client, pytest.raises(PartyError, match="too busy"):
        client.jobs()
