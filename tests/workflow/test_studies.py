"""`slopewise simulate`, run as a user runs it."""

import json
import os
import signal
import subprocess
import sys
import time
from urllib.parse import quote

import nbformat
import pandas as pd
import pytest

import slopewise as sw
from slopewise.cli.main import main
from slopewise.pipeline.dag import SNAKEFILE
from slopewise.pipeline.packing import pack
from slopewise.simulation.study import Study
from slopewise.simulation.update import Update

# It logs each call, and waits at the 25th for as long as a file called hold exists.
ESTIMATOR = """
import pathlib, time

def fit(x, y):
    calls = pathlib.Path("calls")
    with calls.open("a") as file:
        file.write(".")
    while calls.stat().st_size == 25 and pathlib.Path("hold").exists():
        time.sleep(0.05)
    return y.sum() / x.sum()
"""
STUDY = """
format: 1
replications: {replications}
chunk: 20
x: {{mean: 5}}
estimators: ["ratio_estimator:fit"]
grid: {{n: {sizes}}}
"""
NO_REPORT = ("--until", "summarise")


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "my study's {folder}"
    folder.mkdir()
    monkeypatch.chdir(folder)
    (folder / "ratio_estimator.py").write_text(ESTIMATOR)
    write_study(folder)
    return folder


def write_study(folder, replications=30, sizes=(5,)):
    (folder / "study.yaml").write_text(STUDY.format(replications=replications, sizes=list(sizes)))


def command(*options, out="out"):
    return [sys.executable, "-m", "slopewise", "simulate", "study.yaml", "--out", out, *options]


def simulate(*options, out="out", status=0):
    done = subprocess.run(command(*options, out=out), capture_output=True, text=True, timeout=600)
    assert done.returncode == status, done.stderr
    return done


def new_calls(project):
    calls = project / "calls"
    count = calls.stat().st_size if calls.exists() else 0
    calls.unlink(missing_ok=True)
    return count


def wait_until_held(project, run):
    calls = project / "calls"
    while not calls.exists() or calls.stat().st_size < 25:
        assert run.poll() is None
        time.sleep(0.05)


def test_the_example_runs_as_it_is_and_a_second_run_does_nothing(project):
    (project / "study.yaml").unlink()
    assert main(["init", "study.yaml"]) == 0
    assert main(["init", "study.yaml"]) == 1
    simulate()
    results = sw.load_results("out")
    pd.testing.assert_frame_equal(results.summary, sw.simulate("study.yaml").summary)
    assert "What error in x does" in (project / "out/report.html").read_text(encoding="utf-8")
    provenance = json.loads((project / "out/provenance.json").read_text())
    assert provenance["studies"]["study"]["seed"] == 1
    assert "Nothing to be done" in simulate().stderr


def test_a_dry_run_only_says_what_it_would_compute(project):
    done = simulate("--dry-run")
    assert (done.stdout + done.stderr).splitlines() == [
        "study: computing 30 fits",
        "  ratio_estimator:fit in 1 cell: the first run",
    ]
    assert new_calls(project) == 0


def test_only_new_work_is_done_and_nothing_stale_is_used(project):
    def run(**changes):
        write_study(project, **changes)
        simulate(*NO_REPORT)
        return new_calls(project)

    assert run() == 30
    assert run(replications=35, sizes=(4, 5)) == 5 + 35
    grown = (project / "out/summary.csv").read_text()
    simulate(*NO_REPORT, "--cores", "1", out="afresh")
    assert new_calls(project) == 70
    assert (project / "afresh/summary.csv").read_text() == grown

    assert run(replications=35, sizes=(4,)) == 0
    assert set(sw.load_results("out").summary["n"]) == {4}
    (project / "ratio_estimator.py").write_text(ESTIMATOR.replace("y.sum() / x.sum()", "7.0"))
    assert run(replications=35, sizes=(4,)) == 35
    assert sw.load_results("out").replications()["slope"].tolist() == [7.0] * 35


def test_a_second_run_is_refused_and_a_killed_one_resumes(project):
    write_study(project, replications=2)
    simulate(*NO_REPORT)
    write_study(project, sizes=(6,))
    simulate(*NO_REPORT, out="undisturbed")
    new_calls(project)

    (project / "hold").touch()
    with subprocess.Popen(command("--cores", "1"), start_new_session=True) as first:
        try:
            wait_until_held(project, first)
            refusal = simulate(status=1).stderr
        finally:
            os.killpg(first.pid, signal.SIGKILL)
    assert refusal == "slopewise: another run is writing to out; wait for it to end\n"
    assert not (project / "out/summary.csv").exists()

    (project / "hold").unlink()
    new_calls(project)
    simulate(*NO_REPORT)
    assert new_calls(project) == 10
    assert (project / "out/summary.csv").read_text() == (
        project / "undisturbed/summary.csv"
    ).read_text()


def test_outputs_are_rebuilt_and_what_the_user_wrote_is_kept(project):
    cell = nbformat.v4.new_code_cell(
        "import pandas, slopewise.reporting.page as p\n"
        "p.Page().table(pandas.read_csv('summary.csv').head(1), 'first', 'A row.')"
    )
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), "own.ipynb")
    with (project / "study.yaml").open("a") as file:
        file.write("notebook: own.ipynb\n")
    assert "ratio_estimator:fit in 1 cell: the first run" in simulate().stderr
    out = project / "out"
    written = {name: (out / name).read_text() for name in ("summary.csv", "failures.csv")}
    own = [out / "tables/report/mine.txt", out / "figures/report/mine.txt", out / "report.ipynb"]
    for path in own:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"my {path.parent.name}")
    (out / "summary.csv").unlink()
    (out / "failures.csv").write_text("cell,esti")
    (out / "tables/report/first.csv").unlink()
    new_calls(project)

    said = simulate().stderr
    assert "summary.csv is missing" in said
    assert "failures.csv was edited or damaged" in said
    assert new_calls(project) == 0
    assert {name: (out / name).read_text() for name in written} == written
    assert (out / "tables/report/first.csv").exists()
    assert (out / "superseded/1/failures.csv").read_text() == "cell,esti"
    kept = [*own[:2], out / "report.edited-1.ipynb"]
    assert [path.read_text() for path in kept] == ["my report", "my report", "my out"]

    (project / "ratio_estimator.py").write_text("def fit(x, y): return slop")
    last = simulate(status=1).stderr.splitlines()[-1]
    assert "ratio_estimator:fit failed on every sample: NameError" in last
    assert len(sw.load_results(out / "superseded/2").replications().dropna(subset="slope")) == 30


def test_plain_snakemake_and_python_tell_of_an_estimator_that_always_fails(project, tmp_path):
    (project / "ratio_estimator.py").write_text("def fit(x, y): return slop")
    with pytest.warns(UserWarning, match="failed on every sample: NameError"):
        assert sw.simulate("study.yaml").failures["count"].sum() == 30
    config = [f"study={quote(str(project / 'study.yaml'))}", f"out={tmp_path / 'out'}"]
    words = ["-m", "snakemake", "-s", str(SNAKEFILE), "-c1", *NO_REPORT, "--config", *config]
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, timeout=600)
    assert done.returncode == 1
    assert "failed on every sample: NameError" in done.stderr


def test_a_job_saves_nothing_once_its_code_is_edited(project):
    (project / "ratio_estimator.py").write_text(
        "def fit(x, y):\n    open(__file__, 'a').write('#')\n    return 1"
    )
    assert "was edited after the study started" in simulate(status=1).stderr
    assert not list(project.glob("out/replications/*/*"))


def test_many_cells_share_a_job_and_long_work_fills_every_slot(tmp_path):
    def jobs(slots, on_cluster=False, **changes):
        grid = {"slope": list(range(100))}
        study = {"format": 1, "n": 50, "replications": 1000, "estimators": ["ols"], "grid": grid}
        tasks = Update(Study(study | changes), tmp_path).tasks
        packed = pack(tasks, slots, on_cluster)
        assert sorted(id(task) for job in packed for task in job.tasks) == sorted(map(id, tasks))
        return [job.seconds for job in packed]

    assert len(jobs(8)) == len(jobs(100, on_cluster=True)) == 1
    assert len(jobs(8, chunk=500)) == 200
    lengths = jobs(8, replications=1_000_000)
    assert len(lengths) % 8 == 0
    assert max(lengths) < 1.2 * min(lengths)


def test_ctrl_c_ends_a_run_quietly(project):
    (project / "hold").touch()
    with subprocess.Popen(
        command("--cores", "1"),
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        wait_until_held(project, run)
        os.killpg(run.pid, signal.SIGINT)
        assert "Traceback" not in run.communicate(timeout=120)[1]
    assert run.returncode == 130


def test_a_failed_job_ends_in_one_line_that_names_the_cause(project):
    (project / "maker.py").write_text(
        "def make(rng, n, slope):\n    x = rng.random(n)\n    assert not make.__dict__, 'dry'\n"
        "    make.used = True\n    return x, x\n"
    )
    (project / "study.yaml").write_text(
        "format: 1\nn: 5\nreplications: 3\nestimators: [ols]\ngenerator: maker:make"
    )
    last = simulate(status=1).stderr.splitlines()[-1]
    assert last.startswith("slopewise: maker:make failed in replication 1: AssertionError: dry")
    assert not list(project.glob("out/replications/*/*"))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"summary.csv": "mine"}, "holds other files, such as summary.csv"),
        ({".slopewise.json": '{"format": 3}'}, "has format 3"),
        ({".slopewise.json": '{"format": 1, "kind": "reproduction"}'}, "holds a reproduction"),
    ],
)
def test_a_folder_of_other_things_is_left_alone(project, capsys, files, message):
    (project / "out").mkdir()
    for name, text in files.items():
        (project / "out" / name).write_text(text)
    assert main(["simulate", "study.yaml", "--out", "out"]) == 1
    assert message in capsys.readouterr().err
    assert {path.name: path.read_text() for path in (project / "out").iterdir()} == files


def test_another_studys_results_are_left_alone(project):
    study = {"format": 1, "n": 9, "replications": 2, "estimators": ["ols"]}
    sw.simulate(study, "out")
    (project / "other.yaml").write_text(json.dumps(study | {"n": 8}))
    with pytest.raises(ValueError, match="results of another study"):
        sw.simulate("other.yaml", "out")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--cores", "0"], "--cores must be"),
        (["--profile", "absent"], "no profile absent"),
        (["--no-such-option"], "unrecognized arguments: --no-such-option"),
    ],
)
def test_a_bad_option_starts_nothing(project, capsys, options, message):
    assert main(["simulate", "study.yaml", "--out", "out", *options]) == 1
    assert message in capsys.readouterr().err
    assert not (project / "out").exists()
