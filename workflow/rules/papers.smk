from slopewise.reporting.templates import template_path

PAPERS = ["measurement_error", "interval_data"]
FINAL_OUTPUT = OUT / "index.html"
# What goes as soon as a run begins on changed studies.
DERIVED = [
    FINAL_OUTPUT,
    OUT / "verdicts.csv",
    OUT / "provenance.json",
    *(OUT / f"{paper}.{kind}" for paper in PAPERS for kind in ("html", "ipynb")),
    *(OUT / kind / paper for paper in PAPERS for kind in ("figures", "tables")),
]


rule verdicts:
    """Compares each published value with ours."""
    input:
        published=WORKFLOW / "published.csv",
        sources=REPORT_SOURCES,
        summaries=[folder / "summary.csv" for folder in PLANS],
    output:
        report(OUT / "verdicts.csv", caption="../report/verdicts.rst", category="Verdicts"),
    log:
        OUT / "logs" / "verdicts.log",
    conda:
        ENVIRONMENT
    params:
        code=REPORT_CODE,
        quick=config["quick"],
    shell:
        "job verdicts {output:q} {input.published:q} {params.quick} > {log:q} 2>&1"


rule paper_report:
    """Executes a paper's notebook."""
    input:
        notebook=template_path("{paper}"),
        sources=REPORT_SOURCES,
        verdicts=OUT / "verdicts.csv",
        summaries=[folder / "summary.csv" for folder in PLANS],
    output:
        html=report(OUT / "{paper}.html", caption="../report/notebook.rst", category="Reports"),
        notebook=OUT / "{paper}.ipynb",
        figures=report(
            directory(OUT / "figures" / "{paper}"),
            patterns=["{figure}.png"],
            caption="../report/figure.rst",
            category="Figures",
            subcategory="{paper}",
        ),
        tables=directory(OUT / "tables" / "{paper}"),
    log:
        OUT / "logs" / "{paper}.log",
    wildcard_constraints:
        paper="|".join(PAPERS),
    conda:
        ENVIRONMENT
    params:
        code=REPORT_CODE,
        quick=config["quick"],
    shell:
        "job notebook {output.html:q} {input.notebook:q} {params.quick} > {log:q} 2>&1"


rule index:
    """Writes the page that leads to the rest."""
    input:
        expand(OUT / "{paper}.html", paper=PAPERS),
        OUT / "verdicts.csv",
        OUT / "provenance.json",
    output:
        FINAL_OUTPUT,
    log:
        OUT / "logs" / "index.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        code=REPORT_CODE,
        quick=config["quick"],
    shell:
        "job index {output:q} {params.quick} > {log:q} 2>&1"
