"""The Python package's side of stored jobs."""

import pytest

from harness import PATIENCE, pb, wait_for

import puzzled

pytest_plugins = ["python_clients"]

BOARD, PRESSES = "000\n110\n010\n", "100\n110\n011\n"


@pytest.fixture
def keeper(start_daemon, faulty, tmp_path):
    """keeper(name) starts a daemon with a store of that name, always at the same endpoint."""
    return lambda name="a": start_daemon(*faulty, "--state", tmp_path / name, "--grace", 0,
                                         "--bind", f"ipc://{tmp_path}/{name}.s")


def test_each_kind_of_job_is_fetched_as_it_would_have_ended(connect, keeper):
    daemon = keeper()
    owner, other = connect(daemon.endpoint), connect(daemon.endpoint)
    solved, made = owner.detach("lightsoff", BOARD), owner.detach_generate("lightsoff", seed=3)
    wrong = owner.detach_check("lightsoff", BOARD, BOARD)
    owner.close()
    assert other.fetch(solved, wait=True).text == other.fetch(solved + "\n").text == PRESSES
    assert other.fetch(made, wait=PATIENCE).data == other.generate("lightsoff", seed=3).data
    with pytest.raises(puzzled.WrongAnswer):
        other.fetch(wrong, wait=True)
    with pytest.raises(puzzled.UnknownTicket):
        other.fetch("no such ticket")


def test_an_idempotency_key_names_one_job(connect, keeper):
    client = connect(keeper().endpoint)
    keys = "order 7", "order 7", None, None
    tickets = [client.detach("lightsoff", BOARD, idempotency_key=key) for key in keys]
    assert tickets[0] == tickets[1] and len(set(tickets)) == 3


def test_an_unfinished_job_is_shown_and_killed_by_its_ticket(connect, keeper):
    client = connect(keeper().endpoint)
    ticket = client.detach("faulty", "patient", tag="t", priority="low", timeout=10 * PATIENCE)
    for wait in (False, 0.02):
        with pytest.raises(puzzled.Unfinished) as caught:
            client.fetch(ticket, wait=wait)
        assert (caught.value.job.tag, caught.value.job.priority) == ("t", pb.PRIORITY_LOW)
    assert [job.ticket for job in client.list_jobs().jobs] == [ticket]
    assert client.kill(ticket) == 1
    with pytest.raises(puzzled.Cancelled, match="killed"):
        client.fetch(ticket, wait=True)


def test_a_job_is_fetched_after_its_daemon_was_killed(connect, keeper, tmp_path):
    daemon = keeper()
    client = connect(daemon.endpoint)
    ticket = client.detach("faulty", f"await {tmp_path}/gate", timeout=10 * PATIENCE)
    daemon.kill()
    keeper()
    (tmp_path / "gate").touch()
    assert client.fetch(ticket, wait=True).text == f"{tmp_path}/gate"


def test_tickets_find_their_own_store_among_several_daemons(connect, keeper, server):
    endpoints = [server.endpoint, keeper("a").endpoint, keeper("b").endpoint]
    tickets = [connect(each).detach("faulty", f"echo {each}") for each in endpoints[1:]]
    client = connect(endpoints)
    for _ in range(2):
        assert [client.fetch(ticket, wait=True).text for ticket in tickets] == endpoints[1:]
    assert client.fetch(client.detach("faulty", "echo x"), wait=True).text == "x"


def test_a_daemon_without_a_store_names_the_flag(client):
    with pytest.raises(puzzled.Unsupported, match="--state"):
        client.detach("lightsoff", BOARD)


def test_fetch_tag_gives_every_job_of_the_tag_an_outcome(connect, keeper, tmp_path, monkeypatch):
    monkeypatch.setattr("puzzled._requests._MOST_LISTED", 2)  # so that there are several pages
    client = connect(keeper().endpoint)
    puzzles = ["echo 0", "nonsense", "echo 2", "echo 3", f"await {tmp_path}/gate"]
    tickets = [client.detach("faulty", puzzle, tag="t") for puzzle in puzzles]
    client.detach("faulty", "echo other", tag="u")
    wait_for(lambda: client.list_jobs(tag="t").total == 1)

    def shown(**waiting):
        outcomes = client.fetch_tag("t", **waiting)
        assert list(outcomes) == [each.ticket for each in outcomes.values()] == tickets
        return [getattr(each, "status", None) or each.text for each in outcomes.values()]

    assert shown() == shown(wait=0.01) == ["0", "invalid_input", "2", "3", "unfinished"]
    (tmp_path / "gate").touch()
    assert shown(wait=True)[-1] == f"{tmp_path}/gate"
    assert client.fetch_tag("none", wait=True) == {}
