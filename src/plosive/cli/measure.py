"""`plosive measure`: one row for each stop."""

from plosive._errors import refuse_options
from plosive.batch.aligning import list_guesses, texts_in
from plosive.batch.jobs import MeasureJob
from plosive.cli import options
from plosive.cli.batch import Batch, choose_destination
from plosive.io.results import LabelFormat
from plosive.studies.options import MeasureOptions


@options.with_measure_options
def command(
    paths: options.Paths,
    measuring: MeasureOptions,
    annotations: options.Annotations = None,
    output: options.FileOrFolder = None,
    format: options.AnyFormat = None,
    force: options.Force = False,
    jobs: options.Jobs = 0,
    scheduler: options.Scheduler = None,
) -> None:
    """Measure voice onset time, closure, place and voicing of every stop.

    Times that you corrected in the tiers plosive-vot and plosive-burst are taken as they are.

    \b
    Examples:
      plosive measure interview.wav
      plosive measure corpus --align --language en -o stops.csv
      plosive measure sessions --words list.csv --metadata speakers.csv -o stops.csv
      plosive measure corpus --tier phones --format textgrid -o grids/
      plosive measure corpus --tier phones --annotations grids/ -o stops.csv
    """
    destination = choose_destination(output, format, force)
    if isinstance(destination.format, LabelFormat):
        refuse_options(f"the format {destination.format.name}", metadata=measuring.metadata)
    job = MeasureJob(measuring)
    measuring.meter()  # A bad model is one error, not one for each recording.
    with Batch(paths, jobs=jobs, scheduler=scheduler) as batch:
        batch.find_labels(annotations)
        job.check_choice(batch.files)
        batch.deliver(job, destination)
        list_guesses(measuring, texts_in(measuring, batch.files, follows=True), destination.path)
