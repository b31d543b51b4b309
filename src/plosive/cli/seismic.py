"""`plosive seismic`: from a catalogue to a model, and from records to a catalogue."""

import typer

from plosive.cli import seismic_catalogue, seismic_records

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)


@app.callback()
def _group() -> None:
    """Classify volcano-seismic events, with a model trained on your own catalogue.

    Example: plosive seismic train catalogue.csv -o volcano.model
    """


app.command("train")(seismic_catalogue.train)
app.command("evaluate")(seismic_catalogue.evaluate)
app.command("classify")(seismic_records.classify)
app.command("scan")(seismic_records.scan)
