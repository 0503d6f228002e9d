"""Reading processes must not outlive a build that is killed."""

import os
import threading
import time


def end_with(parent: int) -> None:
    """Run in a helper process: exit as soon as `parent` is gone."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
