import signal

from ai_scientist_nb.pipeline.background import StudyJob
from ai_scientist_nb.pipeline.worker import Worker


def test_a_stop_that_comes_out_as_another_error_is_still_a_stop(tmp_path, monkeypatch):
    def run(_):
        try:
            signal.raise_signal(signal.SIGTERM)
        finally:
            raise RuntimeError("Event loop stopped before Future completed.")

    monkeypatch.setattr(Worker, "_run", run)
    worker, handler = Worker(StudyJob(folder=tmp_path)), signal.getsignal(signal.SIGTERM)
    try:
        worker.work()
    finally:
        signal.signal(signal.SIGTERM, handler)
    assert worker.activity.state == "stopped"
