from samples import curve, read_text

START = "[03/02 09:00:00] detectron2 INFO: Rank of current process: 0. World size: 2\n"
EVALUATION = (
    "| category | AP |\n| boat | 9.125 |\n"
    "[03/02 09:30:00] d2.evaluation.testing INFO: copypaste: Task: bbox\n"
    "[03/02 09:30:00] d2.evaluation.testing INFO: copypaste: AP,AP50,AP75\n"
    "[03/02 09:30:00] d2.evaluation.testing INFO: copypaste: 12.5000,25.2500,nan\n"
)


def iterations(hour, counts):
    return "".join(
        f"[03/02 {hour:02}:{n:02}:00] d2.utils.events INFO:  eta: 1:00:00  iter: {20 * n - 1}  total_loss: {3 / n:.3f}"
        "  loss_cls: 0.25  time: 3.0000  data_time: 0.0100  lr: 0.001  max_mem: 2048M\n"
        for n in counts
    )


def test_an_evaluation_gives_its_summary_and_not_its_classes():
    name, reading = read_text(START + iterations(9, range(1, 6)) + EVALUATION)

    (segment,) = reading.segments
    assert (name, segment.facts.world_size, segment.facts.peak_memory_bytes) == ("detectron2_console", 2, 2**31)
    assert [curve(segment, label).values.tolist() for label in ("AP", "AP50")] == [[12.5], [25.25]]


def test_a_silence_is_a_restart_only_where_the_log_does_not_announce_its_starts():
    stalled = iterations(9, range(1, 21)) + iterations(20, range(21, 41))

    assert [len(read_text(text)[1].segments) for text in (START + stalled, stalled)] == [1, 2]
