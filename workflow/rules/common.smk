import json
import os
import sys
from pathlib import Path
from urllib.parse import unquote

from snakemake.utils import validate

from slopewise.pipeline.dag import ENVIRONMENT, WORKFLOW, environment_digest, job_command, planned
from slopewise.pipeline.narration import Narrator
from slopewise.pipeline.schedule import Schedule
from slopewise.reporting.templates import report_sources
from slopewise.simulation import folder as folders
from slopewise.simulation.failures import check_estimators
from slopewise.simulation.plan import files_digest, read_plan
from slopewise.simulation.provenance import run_facts

validate(config, "../config.schema.yaml")

STUDY_FILE = config["study"] and Path(unquote(config["study"], errors="surrogateescape")).resolve()
RESULTS = Path(config["out"]).resolve()
KIND = folders.STUDY if STUDY_FILE else folders.QUICK if config["quick"] else folders.REPRODUCTION
if workflow.is_main_process:
    folders.check_folder(RESULTS, KIND)


# Snakemake keeps its record of the jobs where it works. So `make reproduce` and plain `snakemake`
# share one, and it moves with the results.
workdir: RESULTS


OUT = Path(os.path.relpath(RESULTS))
USES_CONDA = any(str(each) == "conda" for each in workflow.deployment_settings.deployment_method)
FIRST = 10**18  # a priority above that of any simulation

# As a param, the interpreter's path would rerun every job whenever the environment moved.
SHELL_SETUP = f'job() {{ {job_command(USES_CONDA)} "$@"; }}; '
shell.prefix("{SHELL_SETUP}")

# Report rules watch both: an upgrade may bring files with old dates.
REPORT_SOURCES = report_sources()
REPORT_CODE = files_digest(REPORT_SOURCES)

# STUDY is the pattern of a study's folder. OUTPUTS and REPORTS are made from the studies' tables.
if STUDY_FILE:
    STUDY, STUDY_FILES = OUT, {OUT: STUDY_FILE}
    OUTPUTS, REPORTS = ["provenance.json"], ["report.html"]
else:
    STUDY = OUT / "studies" / "{study}"
    STUDY_FILES = {
        OUT / "studies" / name: WORKFLOW / "studies" / f"{name}.yaml" for name in config["papers"]
    }
    PAPERS = ["measurement_error", "interval_data"]
    OUTPUTS = ["index.html", "verdicts.csv", "provenance.json"]
    REPORTS = [f"{paper}.html" for paper in PAPERS]

if workflow.is_main_process:
    CAP = config["quick_replications"] if config["quick"] else None
    UPDATES = {
        folder: planned(file, folder.resolve(), CAP, environment_digest(USES_CONDA))
        for folder, file in STUDY_FILES.items()
    }
    PLANS = {folder: update.plan for folder, update in UPDATES.items()}
    SCHEDULE = Schedule(OUT, UPDATES, OUTPUTS, REPORTS, REPORT_CODE)
    print(*SCHEDULE.statement(), sep="\n", file=sys.stderr)
else:  # a job on a cluster follows the plan that its run began with
    PLANS, SCHEDULE = {folder: read_plan(folder) for folder in STUDY_FILES}, None


def facts_of_run(wildcards):
    return json.dumps(run_facts(config["quick"]))


def study_folder(wildcards):
    return OUT if STUDY_FILE else OUT / "studies" / wildcards.study


def packed():
    """The schedule with its jobs. Snakemake knows where they run only once it builds the DAG."""
    on_cluster = workflow.non_local_exec
    SCHEDULE.pack((workflow.nodes or 100) if on_cluster else (workflow._cores or 1), on_cluster)
    return SCHEDULE


def simulations(wildcards):
    return packed().simulations(study_folder(wildcards)) if SCHEDULE else []


def mark_of(wildcards):
    return study_folder(wildcards) / ".jobs" / f"{wildcards.job}.done"


def kernels(wildcards):
    # Planning has compiled them for jobs that share its processor and its software.
    elsewhere = workflow.non_local_exec or USES_CONDA
    return packed().kernels(mark_of(wildcards)) if SCHEDULE and elsewhere else []


def length_of_job(wildcards):
    job = SCHEDULE and packed().jobs.get(mark_of(wildcards))
    return int(1e6 * job.seconds) if job else 0


def renewal(name):
    """An input for the rule that makes OUT/name, which is new if that must be made anew."""
    return lambda wildcards: SCHEDULE.renewal(OUT, [name.format(**wildcards)]) if SCHEDULE else []


def marks_of_run(wildcards):
    return packed().marks() if SCHEDULE else []


def renewal_of_tables(wildcards):
    folder = study_folder(wildcards)
    return SCHEDULE.renewal(folder, PLANS[folder].tables()) if SCHEDULE else []


wildcard_constraints:
    study=r"\w+",
    run=r"[0-9a-f]+",
    job=r"[0-9a-f]+-\d+",


onstart:
    # The lock lasts as long as this process, which is why it is never released.
    workflow.folder_lock = folders.claim(OUT, KIND)
    packed().begin()
    Narrator.story.lengths = {mark: job.seconds for mark, job in SCHEDULE.jobs.items()}


onsuccess:
    # Our commands, which bring this logger, first say where the results are and then check.
    if "slopewise" not in workflow.output_settings.log_handler_settings:
        try:
            check_estimators(*(each for each in PLANS if (each / "failures.csv").exists()))
        except RuntimeError as error:
            sys.exit(str(error))
