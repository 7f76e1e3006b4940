"""Two guests on a labgrid shelf. The one that draws the guilty metric freezes."""

from tests.campaign import labs
from tests.campaign.shelf import shelf_of
from tests.rig import stand_in
from tests.rig.sweeps import GUILTY, METRICS, USUAL


def test_labgrid_cycles_a_frozen_board_while_the_other_goes_on(boot, user):
    guests = {name: boot(watchdog=False) for name in ("left", "right")}
    for guest in guests.values():
        stand_in.install(guest, stand_in.on(GUILTY, stand_in.PANIC))
    # Only the key and the known host come from here. The address, user and port are labgrid's.
    lines = guests["left"].ssh_config.read_text().splitlines()
    keys = [line for line in lines if line.split()[0] not in ("Host", "HostName", "Port", "User")]
    (user.home / "keys").write_text("\n".join(keys))
    user.script("app", "true")
    services = {
        name: {"address": "127.0.0.1", "username": "tester", "port": guest.ssh_port}
        for name, guest in guests.items()
    }
    settings = {**USUAL, "watchdog": "off", "sudo": "on", "power_after": 15, "share": True}
    settings.update(ssh_config="keys", copy="app", workload="./app")
    boards = [{"name": name, "tags": {"kind": "tx2"}} for name in "ab"]

    with shelf_of(user.home, services) as shelf:
        shelf.on_power = {name: guest.reset for name, guest in guests.items()}
        user.types(*labs.lab(user, *boards, coordinator=shelf.address, **settings))
        assert shelf.in_use == []

    (frozen,) = (name for name, guest in guests.items() if guest.resets)
    assert shelf.switched == [(frozen, "0"), (frozen, "1")]
    assert sorted(
        (metric, verdict) for (_, metric), verdict in labs.verdicts(user).items()
    ) == sorted((metric, "freeze" if metric == GUILTY else "ok") for metric in METRICS)
    assert labs.deliveries(user, "a", "b") == dict.fromkeys(set(METRICS) - {GUILTY}, 1)
    resets = [reset.by for name in "ab" for reset in labs.history(user, name).resets]
    assert resets == ["power command"]
