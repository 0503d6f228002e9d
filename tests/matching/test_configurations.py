import json

import pytest

from logs import epoch_table
from trainhouse.matching.configurations import CROWD


def settings(lr, **more):
    return json.dumps({"lr": lr, "weight_decay": 0.1, "epochs": 4, **more})


# The files of each folder, and the learning rate that each of its runs is given.
CASES = {
    "folds": ({"config.json": settings(0.1)}, {"fold0.csv": "0.1", "fold1.csv": "0.1"}),
    "longer": ({"config.json": settings(0.1)}, {"short.csv": "0.1", "long.csv": None}),
    "seeds": ({"config.json": settings(0.1, seed=1)}, {"seed0.csv": None, "seed1.csv": "0.1"}),
    "named": ({"args_vit.json": settings(0.1)}, {"vit_a.csv": "0.1", "vit_b.csv": "0.1", "resnet.csv": None}),
    "orphan": ({"args_fold3.json": settings(0.1)}, {"fold1.csv": None, "fold2.csv": None}),
    "model": ({"config.json": settings(0.1, model="vit")}, {"vit.csv": "0.1", "resnet.csv": None}),
    "below": ({"config.json": settings(0.1)}, {"logs/history.csv": "0.1", "other/history.csv": None}),
    "listed": ({"opt.txt": "--- Options ---\n  lr: 0.1  \t[default: 1]\n  seed: 1\n  epochs: 4\n"}, {"a.csv": "0.1"}),
    "pairs": ({"args.txt": "lr,0.1\nseed,1\nepochs,4\n"}, {"a.csv": "0.1"}),
    "appended": ({"config.txt": "lr: 0.1\nseed: 1\nepochs: 4\nagain\nlr: 0.2\nseed: 1\nepochs: 4\n"}, {"a.csv": None}),
    "crowd": (
        {f"args_{n}.json": settings(n + 0.5) for n in range(3)},
        {f"try_{n}.csv": f"{n}.5" if n < 3 else None for n in range(CROWD + 1)},
    ),
}
TABLES = [f"{case}/{name}" for case, (_, tables) in CASES.items() for name in tables]
FILES = {
    **{path: epoch_table(seed, 1, 6 if path.endswith("/long.csv") else 4) for seed, path in enumerate(TABLES)},
    **{f"{case}/{name}": content for case, (files, _) in CASES.items() for name, content in files.items()},
}


@pytest.mark.parametrize("case", CASES)
def test_a_configuration_serves_the_runs_that_it_fits(ask, case):
    table = """bridge_run_source join dim_source using (source_id)
        left join (from run_parameter where name = 'lr') using (run_id)"""

    assert dict(ask(case, f"path[{len(case) + 2}:], value", table, "path like '%.csv'")) == CASES[case][1]
