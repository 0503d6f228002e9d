import shutil

from building import build, built, query
from logs import losses


def steps(seed, first, last):
    return "".join(f"step {n} loss {loss:.4f}\n" for n, loss in enumerate(losses(seed, last), 1) if n >= first)


def test_a_deleted_run_keeps_its_last_name(tmp_path):
    text, logs = steps(1, 1, 49) + steps(2, 41, 69), tmp_path / "logs"
    warehouse = built(tmp_path, {"beta/train.log": text, "other/train.log": steps(3, 1, 9)})
    (logs / "beta").rename(logs / "gamma")
    (logs / "gamma" / "train.log").write_text(text + steps(2, 70, 79))
    build(logs, warehouse)
    shutil.rmtree(logs / "gamma")

    build(logs, warehouse)

    assert query(warehouse, "select run_name from dim_run where last_step = 79") == [("gamma",)]
