"""What people write today: json, re and pandas, and tbparse. Usage: peer.py LOGS OUT.parquet"""

import json
import re
import sys
from pathlib import Path

import pandas as pd

ITERATION = re.compile(r"iteration\s+(\d+)/")
FIELD = re.compile(r"\| ([^|:]+):\s+([-+.\dE]+)")


def trainer_state(path: Path) -> pd.DataFrame:
    history = pd.DataFrame(json.loads(path.read_bytes())["log_history"])
    curves = history.drop(columns="train_runtime")
    return curves.melt(id_vars=["step", "epoch"], var_name="label").dropna(subset="value")


def megatron(path: Path) -> pd.DataFrame:
    records = []
    with path.open() as log:
        for line in log:
            if iteration := ITERATION.search(line):
                records.append({"step": int(iteration[1]), **{name: float(text) for name, text in FIELD.findall(line)}})
    return pd.DataFrame(records).melt(id_vars="step", var_name="label")


def tensorboard(path: Path) -> pd.DataFrame:
    from tbparse import SummaryReader

    scalars: pd.DataFrame = SummaryReader(str(path), extra_columns={"wall_time"}, event_types={"scalars"}).scalars
    return scalars.rename(columns={"tag": "label"})


def main(logs: Path, output: Path) -> None:
    readers = {"trainer_state.json": trainer_state, "train.log": megatron, "events.out.*": tensorboard}
    frames = [
        read(path).assign(run=path.parent.name) for pattern, read in readers.items() for path in logs.rglob(pattern)
    ]
    pd.concat(frames, ignore_index=True).to_parquet(output)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
