"""Tiny trainings with the real frameworks, offline on the CPU: `trainings.py FOLDER [NAME...]`.

Each writes its logs and console to FOLDER/logs/NAME, and what really happened to FOLDER/truth/NAME.json.
Frameworks are imported where they are used, so that one that is missing stops only its own trainings.
"""

import contextlib
import json
import multiprocessing
import os
import shutil
import sys
import tempfile
import time
import zlib
from functools import partial
from pathlib import Path

import numpy as np

os.environ |= {
    "OMP_NUM_THREADS": "1",
    "WANDB_MODE": "offline",
    "WANDB_ERROR_REPORTING": "false",
    "YOLO_OFFLINE": "true",
    "YOLO_AUTOINSTALL": "false",
    "DVC_NO_ANALYTICS": "1",
    "HF_HUB_OFFLINE": "1",
    "KERAS_BACKEND": "torch",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ALLOW_FILE_STORE": "true",
}
EPOCHS = 4


def data():
    """Other numbers in each folder, so that no two trainings look like copies."""
    random = np.random.default_rng(zlib.crc32(Path.cwd().name.encode()))
    x = random.normal(size=(600, 8)).astype("float32")
    y = (x[:, 0] + x[:, 1] * x[:, 2] + random.normal(size=600) / 2 > 0).astype(int)
    return x[:480], y[:480], x[480:], y[480:]


def regression(lr):
    """The figures of each epoch of a logistic regression."""
    x, y, held_x, held_y = data()
    weights = np.zeros(8)

    def loss(x, y):
        return float(np.logaddexp(0, (1 - 2 * y) * (x @ weights)).mean())

    for _ in range(EPOCHS):
        time.sleep(0.5)
        weights -= lr * x.T @ (1 / (1 + np.exp(-x @ weights)) - y) / len(y)
        yield {"train_loss": loss(x, y), "val_loss": loss(held_x, held_y)}


def logged(lr, log):
    start = time.time()
    for epoch, figures in enumerate(regression(lr)):
        log(epoch, figures)
    return {"final": figures, "epochs": EPOCHS, "seconds": time.time() - start}


def lightning(bar, loggers=(), stops=(EPOCHS,)):
    import lightning as L
    import torch
    from lightning.pytorch import callbacks
    from lightning.pytorch import loggers as writers

    class Model(L.LightningModule):
        def __init__(self, lr):
            super().__init__()
            self.save_hyperparameters()
            self.net = torch.nn.Linear(8, 2)

        def loss(self, batch):
            return torch.nn.functional.cross_entropy(self.net(batch[0]), batch[1])

        def training_step(self, batch):
            time.sleep(0.1)
            self.log("train_loss", loss := self.loss(batch), prog_bar=True, on_epoch=True)
            return loss

        def validation_step(self, batch):
            self.log("val_loss", self.loss(batch), prog_bar=True)

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), self.hparams.lr)

    arrays = list(map(torch.tensor, data()))
    loaders = [torch.utils.data.DataLoader(torch.utils.data.TensorDataset(*arrays[i : i + 2]), 60) for i in (0, 2)]
    with tempfile.TemporaryDirectory() as scratch:
        checkpoint = None
        for stop in stops:
            trainer = L.Trainer(
                max_epochs=stop,
                logger=[getattr(writers, name)(name.lower()) for name in loggers] or False,
                callbacks=[getattr(callbacks, bar)()],
                log_every_n_steps=4,
                enable_checkpointing=False,
                accelerator="cpu",
            )
            trainer.fit(Model(lr=0.1), *loaders, ckpt_path=checkpoint)
            trainer.save_checkpoint(checkpoint := f"{scratch}/last.ckpt")
    return [{"final": {"val_loss": float(trainer.callback_metrics["val_loss"])}, "epochs": EPOCHS}]


def trainer(**arguments):
    from transformers import BertConfig, BertForSequenceClassification, Trainer, TrainingArguments

    x, y, *_ = data()
    rows = [
        {"input_ids": (row > 0).astype(int).tolist(), "labels": int(label)} for row, label in zip(x, y, strict=True)
    ]
    config = BertConfig(vocab_size=2, hidden_size=8, num_hidden_layers=1, num_attention_heads=1, intermediate_size=8)
    usual = {"num_train_epochs": 2, "learning_rate": 0.02, "logging_steps": 10, "eval_strategy": "epoch"}
    settings = TrainingArguments("out", use_cpu=True, save_strategy="no", **usual, **arguments)
    fitted = Trainer(BertForSequenceClassification(config), settings, train_dataset=rows[:200], eval_dataset=rows[200:])
    seconds = fitted.train().metrics["train_runtime"]
    *_, last = (record["eval_loss"] for record in fitted.state.log_history if "eval_loss" in record)
    return [{"final": {"val_loss": last}, "epochs": 2, "seconds": seconds}]


def keras_with_bars():
    import keras

    x, y, *held_out = data()
    model = keras.Sequential([keras.Input((8,)), keras.layers.Dense(1, "sigmoid")])
    model.compile("sgd", "binary_crossentropy", metrics=["accuracy"])
    history = model.fit(x, y, epochs=EPOCHS, validation_data=held_out, verbose=1).history
    return [{"final": {"train_loss": history["loss"][-1], "val_loss": history["val_loss"][-1]}, "epochs": EPOCHS}]


def ultralytics(task):
    """It also logs to every tracker that is installed, so one run lies in many files."""
    from PIL import Image
    from ultralytics import YOLO

    random = np.random.default_rng(zlib.crc32(Path.cwd().name.encode()))
    with tempfile.TemporaryDirectory() as scratch:
        for split, index in ((split, index) for split in ("train", "val") for index in range(8)):
            folder = Path(scratch, f"{split}/{index % 2}" if task == "classify" else f"images/{split}")
            folder.mkdir(parents=True, exist_ok=True)
            Image.fromarray(random.integers(0, 255, (64, 64, 3), "uint8")).save(folder / f"{index}.png")
            Path(scratch, "labels", split).mkdir(parents=True, exist_ok=True)
            Path(scratch, "labels", split, f"{index}.txt").write_text(f"{index % 2} 0.5 0.5 0.6 0.6\n")
        Path(scratch, "data.yaml").write_text("train: images/train\nval: images/val\nnames: [cat, dog]\n")
        model = YOLO("yolo11n-cls.yaml" if task == "classify" else "yolo11n.yaml")
        finals = []
        model.add_callback("on_train_epoch_end", lambda trainer: finals.append(trainer.label_loss_items(trainer.tloss)))
        model.train(
            data=scratch if task == "classify" else f"{scratch}/data.yaml",
            project=str(Path.cwd() / "runs"),
            **{"epochs": 3, "imgsz": 64, "batch": 4, "workers": 0, "plots": False, "amp": False, "pretrained": False},
        )
    for weights in list(Path.cwd().rglob("weights")):
        shutil.rmtree(weights)
    return [{"final": {"train_loss": next(iter(finals[-1].values()))}, "epochs": 3}]


def stable_baselines(algorithm, outputs):
    import gymnasium
    import stable_baselines3
    from stable_baselines3.common.logger import configure
    from stable_baselines3.common.monitor import Monitor

    environment = Monitor(gymnasium.make("CartPole-v1"), "monitor.csv" if "csv" in outputs else None)
    settings = {"n_steps": 128, "n_epochs": 1} if algorithm == "PPO" else {"learning_starts": 50}
    model = getattr(stable_baselines3, algorithm)("MlpPolicy", environment, verbose=1, seed=len(outputs), **settings)
    model.set_logger(logger := configure(".", outputs))
    rewards, dump = [], logger.dump
    logger.dump = lambda step: (rewards.append(logger.name_to_value["rollout/ep_rew_mean"]), dump(step))
    model.learn(512)
    logger.close()
    return [{"final": {"rollout_ep_rew_mean": float(rewards[-1])}}]


def catboost(**settings):
    from catboost import CatBoostClassifier

    x, y, *held_out = data()
    model = CatBoostClassifier(iterations=12, thread_count=1, **settings).fit(x, y, eval_set=tuple(held_out))
    history = model.get_evals_result()
    return [
        {"final": {"train_loss": history["learn"]["Logloss"][-1], "val_loss": history["validation"]["Logloss"][-1]}}
    ]


def xgboost_sklearn():
    from xgboost import XGBClassifier

    x, y, *held_out = data()
    model = XGBClassifier(n_estimators=8, n_jobs=1).fit(x, y, eval_set=[(x, y), tuple(held_out)])
    trained, evaluated = (history["logloss"][-1] for history in model.evals_result().values())
    return [{"final": {"train_loss": trained, "val_loss": evaluated}}]


def lightgbm():
    from lightgbm import LGBMClassifier, log_evaluation

    x, y, *held_out = data()
    model = LGBMClassifier(n_estimators=8, n_jobs=1)
    model.fit(x, y, eval_set=[tuple(held_out)], callbacks=[log_evaluation(2)])
    return [{"final": {"val_loss": model.evals_result_["valid_0"]["binary_logloss"][-1]}}]


def optuna(storage=None):
    from optuna import create_study, samplers

    def objective(trial):
        def log(epoch, figures):
            print("Epoch {}: train_loss={train_loss:.4f} val_loss={val_loss:.4f}".format(epoch, **figures))
            trial.report(figures["val_loss"], epoch)

        trial.suggest_categorical("optimizer", ["sgd", "adam"])
        run = logged(trial.suggest_float("lr", 0.1, 2), log)
        runs.append(run if storage else run | {"seconds": None})
        return run["final"]["val_loss"]

    runs = []
    create_study(storage=storage, study_name="search", sampler=samplers.RandomSampler(1)).optimize(objective, 3)
    return runs


def tqdm_over_epochs():
    from tqdm import tqdm

    start = time.time()
    for figures in (bar := tqdm(regression(0.5), total=EPOCHS, desc="Epochs")):
        bar.set_postfix(figures)
    return [{"final": figures, "epochs": EPOCHS, "seconds": time.time() - start}]


def dvclive():
    from dvclive import Live

    def log(_, figures):
        for name, value in figures.items():
            live.log_metric(name.replace("_", "/"), value, timestamp=True)
        live.next_step()

    with Live(save_dvc_exp=False) as live:
        live.log_params({"lr": 0.5, "epochs": EPOCHS, "batch_size": 480})
        return [logged(0.5, log) | {"epochs": None}]  # a file for each metric, and none says what it counts


def sacred():
    from sacred import Experiment
    from sacred.observers import FileStorageObserver

    experiment = Experiment("regression", save_git_info=False)
    experiment.observers.append(FileStorageObserver("runs", copy_sources=False))
    experiment.add_config(lr=0.5)

    @experiment.main
    def main(lr, _run):
        runs.append(logged(lr, lambda epoch, figures: [_run.log_scalar(*one, epoch) for one in figures.items()]))

    runs = []
    for lr in (0.3, 0.9):
        experiment.run(config_updates={"lr": lr})
    return runs


def trackio():
    os.environ["TRACKIO_DIR"] = str(Path.cwd())
    import trackio

    runs = []
    for lr in (0.3, 0.9):
        trackio.init(project="regression", name=f"lr-{lr}", config={"lr": lr})
        runs.append(logged(lr, lambda epoch, figures: trackio.log({"epoch": epoch, **figures})))
        trackio.finish()
    return runs


def mlflow_sweep():
    import mlflow

    mlflow.set_tracking_uri(Path("mlruns").resolve().as_uri())
    runs = []
    with mlflow.start_run(run_name="sweep"):
        for lr in (0.3, 0.9):
            with mlflow.start_run(nested=True, description="a trial"):
                runs.append(logged(lr, lambda epoch, figures: mlflow.log_metrics({"epoch": epoch, **figures}, epoch)))
    return [run | {"epochs": None} for run in runs]  # a file for each metric


def wandb():
    import wandb

    with wandb.init(project="regression", tags=["baseline"], notes="a first try", config={"lr": 0.5}) as run:
        run.define_metric("*", step_metric="epoch")
        return [logged(0.5, lambda epoch, figures: run.log({"epoch": epoch, **figures}))]


TRAININGS = {
    "lightning_tqdm": partial(lightning, "TQDMProgressBar"),
    "lightning_tqdm_csv": partial(lightning, "TQDMProgressBar", ["CSVLogger"]),
    "lightning_rich": partial(lightning, "RichProgressBar"),
    "lightning_rich_resumed": partial(lightning, "RichProgressBar", ["CSVLogger", "TensorBoardLogger"], (2, EPOCHS)),
    "trainer_without_bars": partial(trainer, disable_tqdm=True),
    "trainer_with_trackers": partial(trainer, report_to=["tensorboard", "wandb", "dvclive"]),
    "keras_with_bars": keras_with_bars,
    "ultralytics_detect": partial(ultralytics, "detect"),
    "ultralytics_classify": partial(ultralytics, "classify"),
    "ppo": partial(stable_baselines, "PPO", ["stdout", "csv", "json", "tensorboard"]),
    "dqn": partial(stable_baselines, "DQN", ["stdout"]),
    "optuna_stored": partial(optuna, "sqlite:///study.db"),
    "catboost_files": partial(catboost, custom_metric="AUC"),
    "catboost_console": partial(catboost, allow_writing_files=False, verbose=3),
    **{one.__name__: one for one in (xgboost_sklearn, lightgbm, optuna, tqdm_over_epochs)},
    **{one.__name__: one for one in (dvclive, sacred, trackio, mlflow_sweep, wandb)},
}


@contextlib.contextmanager
def console_to(path):
    """By descriptor, as a scheduler does, so that native code and log handlers write there too."""
    with path.open("wb") as console:
        kept = {stream: os.dup(stream) for stream in (1, 2)}
        for stream in kept:
            os.dup2(console.fileno(), stream)
        try:
            yield
        finally:
            sys.stdout.flush()
            for stream, original in kept.items():
                os.dup2(original, stream)


def train(name, logs, truth):
    with contextlib.chdir(logs), console_to(logs / "train.out"):
        truth.write_text(json.dumps(TRAININGS[name]()))


def main(folder, names):
    sys.stdout.reconfigure(line_buffering=True)
    (folder / "truth").mkdir(parents=True, exist_ok=True)
    os.environ["YOLO_CONFIG_DIR"] = str(folder)
    failed = []
    for name in names or TRAININGS:
        logs, truth = folder / "logs" / name, folder / "truth" / f"{name}.json"
        shutil.rmtree(logs, ignore_errors=True)
        truth.unlink(missing_ok=True)
        logs.mkdir(parents=True)
        # Trackers keep their run in the process and its environment, and would carry it into the next training.
        (process := multiprocessing.Process(target=train, args=(name, logs, truth))).start()
        process.join()
        failed += [name] * bool(process.exitcode)
    return f"These did not train: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
