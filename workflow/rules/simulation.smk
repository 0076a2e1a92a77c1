rule plan:
    """Marks the plan that the folder's summary and reports belong to."""
    output:
        touch(STUDY / ".plans" / "{fingerprint}"),
    localrule: True


rule compile:
    """Compiles a set of estimators once, before the jobs that share them."""
    output:
        touch(STUDY / ".compiled" / "{kernels}"),
    log:
        STUDY / "logs" / "compile_{kernels}.log",
    priority: FIRST
    conda:
        ENVIRONMENT
    shell:
        "job compile {output:q} > {log:q} 2>&1"


rule simulate:
    """Runs a range of one cell's replications. `cell` hashes its settings and code."""
    input:
        kernels_of_cell,
    output:
        STUDY / "replications" / "{cell}" / "{start}-{stop}.parquet",
    log:
        STUDY / "logs" / "simulate_{cell}_{start}-{stop}.log",
    # Long jobs go first, so that short ones fill the cores at the end.
    priority: work_of_chunk
    conda:
        ENVIRONMENT
    shell:
        "job simulate {output:q} > {log:q} 2>&1"


rule summarise:
    """Gives each measure with its Monte Carlo error and its count of failed fits."""
    input:
        files_of_study,
    output:
        summary=report(
            STUDY / "summary.csv", caption="../report/summary.rst", category="Simulations"
        ),
        failures=STUDY / "failures.csv",
    log:
        STUDY / "logs" / "summarise.log",
    priority: FIRST
    conda:
        ENVIRONMENT
    shell:
        "job summarise {output.summary:q} > {log:q} 2>&1"


rule provenance:
    """Records the versions, the commit, the seeds and a hash of the configuration."""
    input:
        [folder / "summary.csv" for folder in PLANS],
    output:
        report(OUT / "provenance.json", caption="../report/provenance.rst", category="Provenance"),
    log:
        OUT / "logs" / "provenance.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        facts=facts_of_run,
    shell:
        "job provenance {output:q} {params.facts:q} {input:q} > {log:q} 2>&1"
