"""A Snakemake logger plugin that shows progress and warnings, and finds out why a job failed."""

import contextlib
import io
import logging
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

from slopewise.progress import progress
from slopewise.text import printable

_SLURM_PROGRAMS = ("slurmstepd", "srun: error")
_NO_WORD = "it was killed or it crashed, perhaps for lack of memory."
_LONGEST_REASON = 600
_SECONDS_FOR_ANY_JOB = 2


@dataclass
class Story:
    """What the caller of Snakemake and the plugin, which Snakemake makes, tell each other."""

    folder: Path = Path()
    brief: bool = False
    on_start: Callable[[], object] = lambda: None
    # What Snakemake printed before it made the plugin, such as a complaint about an option.
    preamble: io.StringIO = field(default_factory=io.StringIO)
    muffle: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)
    failed_jobs: dict[int, str] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    # For each job that failed without a word of its own, its log and the reason.
    unlogged: dict[int, tuple[Path, str]] = field(default_factory=dict)
    # The expected seconds of each simulation job, by the mark that it makes.
    lengths: dict[Path, float] = field(default_factory=dict)

    def reason(self) -> str:
        """Why the run failed."""
        complaint = self.preamble.getvalue().strip().rpartition("\n")[2]
        return [*self.failed_jobs.values(), *self.errors, complaint or "the run was stopped"][0]


@contextlib.contextmanager
def narrated(folder: Path, brief: bool, on_start: Callable[[], object]) -> Iterator[Story]:
    """Follow a run of Snakemake in this process. If `brief`, the plugin replaces its output.

    `on_start` is called once Snakemake has accepted its options, and before it writes anything.
    """
    story = Narrator.story = Story(folder, brief, on_start)
    try:
        with story.muffle:
            story.muffle.enter_context(contextlib.redirect_stderr(story.preamble))
            yield story
    finally:  # not sooner, since Snakemake may be making the same file in another thread
        for path, reason in story.unlogged.values():
            with contextlib.suppress(OSError):
                path.parent.mkdir(exist_ok=True)  # a refused job has made none
                with path.open("a", encoding="utf-8") as log:
                    print(reason, file=log)


class Narrator(LogHandlerBase):
    """Acts on the kind of each event, never on its wording."""

    story: ClassVar[Story] = Story()
    writes_to_file = needs_rulegraph = False
    has_filter = has_formatter = True

    def __post_init__(self) -> None:
        self._bars = contextlib.ExitStack()
        self._advance = self._bars.enter_context(progress(100, "jobs"))
        self._done, self._simulated = 0, 0.0
        self._lengths: dict[int, float] = {}
        self._said: set[str] = set()
        self.story.muffle.close()
        self.story.preamble.truncate(0)
        try:
            self.story.on_start()
        except (OSError, RuntimeError, ValueError) as error:
            self.story.errors.append(str(error))
            sys.exit(1)  # Snakemake would print a traceback for anything else

    @property
    def writes_to_stream(self) -> bool:
        return self.story.brief

    def emit(self, record: Any) -> None:
        event = getattr(record, "event", None)
        if event == LogEvent.JOB_ERROR:
            self._note_failure(record)
        elif event == LogEvent.JOB_INFO:
            lengths = (self.story.lengths.get(Path(name), 0) for name in record.output)
            self._lengths[record.jobid] = sum(lengths)
        elif event == LogEvent.JOB_FINISHED:  # perhaps at its second attempt
            self.story.failed_jobs.pop(record.job_id, None)
            self.story.unlogged.pop(record.job_id, None)
            self._simulated += self._lengths.pop(record.job_id, 0)
        elif record.levelno >= logging.ERROR:
            self.story.errors.append(_one_line(record.getMessage()))
        elif event == LogEvent.PROGRESS and self.story.brief:
            self._show_progress(record.done, record.total)
        elif record.levelno == logging.WARNING:
            self._say(record.getMessage())

    def close(self) -> None:
        self._bars.close()
        super().close()

    def _show_progress(self, done: int, jobs: int) -> None:
        """By expected time, since the long jobs go first."""
        whole = sum(self.story.lengths.values()) + jobs * _SECONDS_FOR_ANY_JOB
        percent = round(100 * (self._simulated + done * _SECONDS_FOR_ANY_JOB) / whole)
        self._advance(percent - self._done)
        self._done = percent

    def _note_failure(self, record: Any) -> None:
        from slopewise.pipeline.job import FAILURE_PREFIX

        named = [self.story.folder / name for name in record.log]
        logs = [log for log in named if log.is_file()]
        text = "\n".join(log.read_text(errors="replace") for log in logs)
        _, ours, cause = text.rpartition(FAILURE_PREFIX)
        if ours:
            reason = cause.partition("\n")[0]
        else:
            # `rule_msg` is Slurm's state or sbatch's answer, before the indented command.
            lines = text.strip().splitlines()
            told = (record.rule_msg or _NO_WORD).partition("\n ")[0]
            from_slurm = [f"{line}." for line in lines if line.startswith(_SLURM_PROGRAMS)]
            parts = [*from_slurm[:2], told] if from_slurm else [told, *lines[-1:]]
            reason = _one_line(" ".join(parts))
            reason = f"a {record.rule_name} job failed: {reason}"
            self._say(reason)
            if named:
                self.story.unlogged[record.jobid] = named[0], reason
        self.story.failed_jobs[record.jobid] = reason + (f" (see {named[0]})" if named else "")

    def _say(self, message: str) -> None:
        if self.story.brief and message not in self._said:
            self._said.add(message)
            print(printable(_one_line(message)), file=sys.stderr)


def _one_line(message: str) -> str:
    return " ".join(message.split())[:_LONGEST_REASON]
