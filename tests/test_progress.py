import contextlib
import logging
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from snakemake_interface_logger_plugins.common import LogEvent

import slopewise.progress
from slopewise.estimators.definition import estimator
from slopewise.pipeline import narration
from slopewise.progress import progress


def work(monkeypatch, steps, seconds_each):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(slopewise.progress, "time", clock)
    with progress(steps, "bootstrap") as advance:
        for _ in range(steps):
            clock.now += seconds_each
            advance(1)


def test_quick_work_is_silent(monkeypatch, capsys):
    work(monkeypatch, 100, 0.05)
    assert capsys.readouterr() == ("", "")


def test_an_hour_of_work_writes_a_few_lines_to_a_log(monkeypatch, capsys):
    work(monkeypatch, 3600, 1)
    lines = capsys.readouterr().err.splitlines()
    assert lines[0] == "bootstrap: 0% after 00:11, about 59:49 left"
    assert len(lines) == 11


def test_a_terminal_gets_a_bar(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    work(monkeypatch, 5, 1)
    assert "\rbootstrap:  60%" in capsys.readouterr().err


def test_ctrl_c_stops_a_large_batch_after_the_slice_in_hand():
    solved = []

    @estimator()
    def interrupted(sample):
        solved.append(len(sample))
        signal.raise_signal(signal.SIGINT)

    x = np.arange(4.0) + np.zeros((400_000, 1))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        interrupted(x, x)
    signal.signal(signal.SIGINT, handler)
    assert solved == [2**16]


def test_progress_goes_by_the_expected_length_of_the_jobs(monkeypatch):
    steps = []
    monkeypatch.setattr(narration, "progress", lambda *_: contextlib.nullcontext(steps.append))
    lengths = {Path("long.done"): 94.0, Path("short.done"): 2.0}
    monkeypatch.setattr(narration.Narrator, "story", narration.Story(brief=True, lengths=lengths))
    narrator = narration.Narrator(common_settings=None, settings=None)

    def tell(event, **fields):
        narrator.emit(logging.makeLogRecord({"event": event, "levelno": logging.INFO, **fields}))

    for number, mark in enumerate(lengths, 1):
        tell(LogEvent.JOB_INFO, jobid=number, output=[str(mark)])
        tell(LogEvent.JOB_FINISHED, job_id=number)
        tell(LogEvent.PROGRESS, done=number, total=2)
    assert steps == [96, 4]
