"""`plosive svm`: support vector machines on any table of numbers."""

import typer

from plosive.cli import svm_models, svm_pictures

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)


@app.callback()
def _group() -> None:
    """Classify the rows of a CSV, TSV or LIBSVM-format file.

    Example: plosive svm train flowers.csv -o flowers.model
    """


app.command("train")(svm_models.train)
app.command("predict")(svm_models.predict)
app.command("evaluate")(svm_models.evaluate)
app.command("plot")(svm_pictures.plot)
app.command("compare")(svm_pictures.compare)
