import csv
import io
import json

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file, load_iris

IRIS = load_iris()
SPECIES = IRIS.target_names[IRIS.target].tolist()
TABLE = [["sl", "sw", "pl", "pw", "species"]]
TABLE += [[*map(str, row), name] for row, name in zip(IRIS.data, SPECIES, strict=True)]


def save(path, table=TABLE, separator=","):
    path.write_text("".join(separator.join(row) + "\n" for row in table), "utf-8")
    return path


@pytest.fixture(scope="module")
def trained(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("iris")
    table, model = save(folder / "iris.csv"), folder / "iris.model"
    return table, model, json.loads(run("svm", "train", table, "-o", model, "--json").stdout)


def predicted(run, table, model):
    result = run("svm", "predict", table, "--model", model)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_train_predict_and_evaluate_agree(run, trained, tmp_path):
    table, model, report = trained
    assert report["accuracy"] > 0.93
    labels = [row["label"] for row in csv.DictReader(io.StringIO(predicted(run, table, model)))]
    options = ("--model", model, "--json", "--plot", tmp_path / "a.png")
    scores = json.loads(run("svm", "evaluate", table, *options).stdout)
    assert scores["accuracy"] == np.mean(np.array(labels) == SPECIES)
    assert scores["classes"]["setosa"]["recall"] == 1
    assert (tmp_path / "a.png").stat().st_size > 1000


def test_a_spreadsheets_table_reads_as_the_clean_one(run, trained, tmp_path):
    table, model, _ = trained
    commas = [[cell.replace(".", ",") for cell in reversed(row)] for row in TABLE]
    messy = [["\ufeffIris, 1936", *[""] * 4], [""], *commas[:9], [""] * 5, *commas[9:]]
    assert predicted(run, save(tmp_path / "a.csv", messy, ";"), model) == predicted(
        run, table, model
    )


def test_libsvm_files(run, tmp_path):
    table, model = tmp_path / "iris.txt", tmp_path / "m"
    dump_svmlight_file(IRIS.data, IRIS.target, str(table), zero_based=False)
    result = run("svm", "train", table, "-o", model, "-C", "1", "--gamma", "0.3", "--json")
    assert json.loads(result.stdout)["accuracy"] > 0.9
    assert predicted(run, table, model).splitlines()[1].startswith("1,0,")


@pytest.mark.parametrize("cell", ["", "five"])
def test_a_bad_cell_is_named_by_row_and_column(run, trained, tmp_path, cell):
    table = save(tmp_path / "a.csv", [*TABLE[:6], ["1", cell, "1", "1", "setosa"], *TABLE[6:]])
    result = run("svm", "train", table, "-o", tmp_path / "m")
    assert result.returncode == 1
    assert " 7" in result.stderr
    assert "'sw'" in result.stderr
    assert not (tmp_path / "m").exists()


def test_a_missing_column_and_a_model_of_another_kind(run, trained, example, tmp_path):
    _, model, _ = trained
    narrow = save(tmp_path / "a.csv", [row[1:] for row in TABLE])
    assert "'sl'" in run("svm", "predict", narrow, "--model", model).stderr
    assert "a detector model is needed" in run("detect", example, "--model", model).stderr


def test_plot_and_compare(run, trained, tmp_path):
    table, _, _ = trained
    run("svm", "plot", table, "--columns", "pl,pw", "-o", tmp_path / "a.svg")
    assert "support vectors" in (tmp_path / "a.svg").read_text("utf-8")
    options = ("--labels", "setosa,virginica", "--evaluations", "300", "-o", tmp_path / "b.svg")
    race = json.loads(run("svm", "compare", table, *options, "--json").stdout)
    assert race["newton"]["objective"] == pytest.approx(race["dual solver"]["objective"], rel=1e-4)
    assert race["perceptron"]["margin"] < race["dual solver"]["margin"]
    assert "rmsprop" in (tmp_path / "b.svg").read_text("utf-8")


@pytest.mark.parametrize("command", ["train", "predict", "evaluate", "plot", "compare"])
def test_a_users_file_is_replaced_only_with_force(run, trained, tmp_path, command):
    table, model, _ = trained
    name, *options = {
        "train": ["a.model", "-C", "1", "--gamma", "1", "-o"],
        "predict": ["a.csv", "--model", model, "-o"],
        "evaluate": ["a.svg", "--model", model, "--plot"],
        "plot": ["a.svg", "-o"],
        "compare": ["a.svg", "--labels", "setosa,virginica", "--evaluations", "20", "-o"],
    }[command]
    own = tmp_path / name
    own.write_text("mine")
    assert "--force" in run("svm", command, table, *options, own).stderr
    assert own.read_text() == "mine"
    assert "is an input" in run("svm", command, table, *options, table, "--force").stderr
    assert run("svm", command, table, *options, own, "--force").returncode == 0
    assert own.read_bytes() != b"mine"


def test_a_table_in_a_named_encoding(run, tmp_path):
    table, model, named = tmp_path / "a.csv", tmp_path / "a.model", ("--encoding", "cp1251")
    table.write_text(save(table).read_text().replace("setosa", "ирис"), "cp1251")
    assert run("svm", "train", table, "-o", model, "-C", "1", *named).returncode == 0
    report = json.loads(run("svm", "evaluate", table, "--model", model, "--json", *named).stdout)
    assert report["classes"]["ирис"]["recall"] == 1
