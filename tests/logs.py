"""Small logs with known numbers, for tests of whole builds."""

import json
import random


def losses(seed, count):
    """A falling, noisy curve. A longer one begins with the shorter."""
    noise = random.Random(seed)
    return [round(1 + 5 / (1 + index / 8) + noise.random() / 3, 6) for index in range(count)]


def trainer_state(seed, records, max_steps=1000, **summary):
    """One record every ten steps. Keywords, such as train_runtime, make a closing summary."""
    history = [{"epoch": n / 10, "loss": loss, "step": 10 * n} for n, loss in enumerate(losses(seed, records), 1)]
    history += [{"epoch": records / 10, "step": 10 * records, **summary}] if summary else []
    return json.dumps(
        {"epoch": records / 10, "global_step": 10 * records, "log_history": history, "max_steps": max_steps}, indent=2
    )


def megatron(seed, first, last, milliseconds=2000.0, planned=100):
    curve = losses(seed, last)
    return "".join(
        f" iteration {step:8d}/{planned:8d} | consumed samples: {step * 32:12d} | elapsed time per iteration (ms): {milliseconds} | "
        f"learning rate: 1.000E-04 | global batch size:    32 | lm loss: {curve[step - 1]:.6E} | loss scale: 1.0 |\n"
        for step in range(first, last + 1)
    )


def epoch_table(seed, first, last, seconds=60):
    curve = losses(seed, last)
    rows = (
        f"{epoch},{curve[epoch - 1]},{1 - curve[epoch - 1] / 8:.6f},{seconds}\n" for epoch in range(first, last + 1)
    )
    return "epoch,train_loss,val_acc,epoch_time\n" + "".join(rows)
