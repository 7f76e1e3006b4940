"""A file of the workload changes in the night."""

import pytest

from tests.user import HARMLESS, fault

ALL_OK = dict.fromkeys(HARMLESS, "ok")
# The fifth run is that of the second metric.
IN_THE_FIFTH_RUN = 'echo >>runs; [ "$(wc -l <runs)" != 5 ] ||'


def flagged(user):
    rows = user.table("dataset.csv")
    return sorted({row["metric"] for row in rows if "workload_changed" in row["flags"]})


def test_a_cache_that_the_workload_updates_now_and_then_is_its_output(user):
    (user.home / "cache.bin").write_text("cold")
    workload = user.script("app", f'{IN_THE_FIFTH_RUN} echo tuned >"$1"')
    command = user.simulated(fault("freeze", HARMLESS[2], only_first=1))

    printed = user.types(*command, "--", workload, "cache.bin")

    assert user.verdicts == {**ALL_OK, HARMLESS[2]: "flaky"}
    assert printed.stderr.count("cache.bin changed while the workload ran") == 1
    assert not flagged(user)


def test_a_cache_that_is_updated_in_an_attempt_that_freezes_is_output_too(user):
    (user.home / "cache.bin").write_text("cold")
    tuning = fault("command", HARMLESS[1], command="echo tuned >cache.bin")
    command = user.simulated(tuning, fault("freeze", HARMLESS[1]))

    user.types(*command, "--retries=0", "--", user.script("app", "true"), "cache.bin")

    assert user.verdicts == {**ALL_OK, HARMLESS[1]: "freeze"}


@pytest.mark.parametrize("name", ["helper", "model.py"])
def test_code_that_changes_stops_the_sweep_until_that_is_allowed(user, name):
    user.script(name, "true").chmod(0o644 if name.endswith(".py") else 0o755)
    workload = user.script("app", f'{IN_THE_FIFTH_RUN} echo "# rebuilt" >>"$1"')

    printed = user.types(*user.simulated(), "--", workload, name, exits=3)
    assert f"The workload file {name} has changed" in printed.stderr
    assert "--allow-changed-workload" in printed.stderr
    assert list(user.verdicts.values()) == ["ok", "pending", "pending", "pending"]

    user.types("resume", user.out, "--allow-changed-workload")
    assert (user.verdicts, flagged(user)) == (ALL_OK, sorted(HARMLESS[1:]))


def test_with_the_flag_a_change_in_the_night_only_marks_the_later_values(user):
    user.script("helper", "true")
    workload = user.script("app", f'{IN_THE_FIFTH_RUN} echo "# rebuilt" >>"$1"')

    user.types(*user.simulated(), "--allow-changed-workload", "--", workload, "helper")

    assert (user.verdicts, flagged(user)) == (ALL_OK, sorted(HARMLESS[1:]))
