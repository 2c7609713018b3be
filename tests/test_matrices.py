import shutil
from pathlib import Path

import h5py
import joblib
import numpy as np
import pytest
import scipy.io
import scipy.sparse

from spamsvm.text import stemmers
from spamsvm.text.tokens import Recipe
from spamsvm.text.vocabulary import _PROBES, fit_recipe, load_vocabulary
from tests.support import SAMPLES, records, refusal, run, scores, verdicts

X = np.array([[1, 0, 0], [1, 1, 0], [0, 0, 1], [0, 1, 1]] * 5, float)
Y = np.array([1, 1, 0, 0] * 5)


def labelled(mail, part="train"):
    return "--ham", mail / part / "ham", "--spam", mail / part / "spam"


@pytest.mark.parametrize("suffix", ["mat", "npz", "svm"])
def test_vocab_featurize_train_classify(suffix, mail):
    run("vocab", mail / "train", "--size", 30, "-o", "words.txt")
    assert Path("words.txt").read_text().splitlines()[0].startswith("1\t")
    run("featurize", *labelled(mail), "--vocab", "words.txt", "-o", f"train.{suffix}")
    run("featurize", *labelled(mail, "test"), "--vocab", "words.txt", "-o", f"test.{suffix}")
    Path("words.txt").unlink()
    run("train", f"train.{suffix}")
    assert records("evaluate", f"test.{suffix}")[0]["accuracy"] == 1
    assert verdicts(mail / "test") == ["ham"] * 15 + ["spam"] * 15
    assert scores(f"test.{suffix}") == scores(mail / "test")


@pytest.mark.parametrize("suffix", ["mat", "npz", "svm"])
def test_full_features_train_the_same_model_through_a_file(suffix, mail, model):
    run("featurize", *labelled(mail), "--features", "full", "-o", f"full.{suffix}")
    run("train", f"full.{suffix}")
    assert scores(mail / "test") == scores(mail / "test", "-m", model)
    for fact in ("threshold", "spam_words"):
        assert records("info")[0][fact] == records("info", "-m", model)[0][fact]


def test_our_files_open_in_plain_scipy_numpy_and_joblib(mail):
    for name in ("a.mat", "a.npz"):
        run("featurize", *labelled(mail), "-o", name)
        assert Path(name).stat().st_mode & 0o777 == 0o600
    run("train", "a.mat", "-o", "a.joblib")
    variables, model = scipy.io.loadmat("a.mat"), joblib.load("a.joblib")
    assert (model.predict(variables["X"]) == variables["y"].ravel()).all()
    assert (model.predict(variables["X"].toarray()) == np.load("a.npz")["y"]).all()
    assert (scipy.sparse.load_npz("a.npz") != variables["X"]).nnz == 0


def write_hdf5(path, sparse):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["y"] = Y[None, :].astype(float)
        if sparse:
            matrix, group = scipy.sparse.csc_matrix(X), file.create_group("X")
            group.attrs["MATLAB_sparse"] = len(X)
            group.update({"data": matrix.data, "ir": matrix.indices, "jc": matrix.indptr})
        else:
            file["X"] = X.T
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


@pytest.mark.parametrize("kind", ["test", "sparse signs", "named", "hdf5", "sparse hdf5"])
def test_mat_files_as_people_have_them(kind):
    flags = ["--x-name", "A", "--y-name", "b"] if kind == "named" else []
    if "hdf5" in kind:
        write_hdf5("d.mat", "sparse" in kind)
    elif kind == "sparse signs":
        scipy.io.savemat("d.mat", {"X": scipy.sparse.csc_matrix(X), "y": 2 * Y - 1})
    else:
        names = ("A", "b") if flags else ("Xtest", "ytest")
        scipy.io.savemat("d.mat", dict(zip(names, (X, Y.astype("u1")), strict=True)))
    Path("vocab.txt").write_text("1\tcash\n2\ttoday\n3\tmeet\n")
    run("train", "d.mat", "-C", 10, *flags)
    assert verdicts(stdin=b"cash today") + verdicts(stdin=b"Meetings today") == ["spam", "ham"]


def test_a_foreign_matrix_is_never_paired_with_our_vocabulary(tmp_path):
    ours = scipy.io.loadmat(SAMPLES / "spamTest.mat")
    scipy.io.savemat("foreign.mat", {"X": ours["X"], "y": ours["y"]})
    run("train", "foreign.mat")
    assert not (tmp_path / "data").exists()
    assert "cannot read mail" in refusal("classify", "-m", "foreign.joblib", SAMPLES / "email.txt")
    run("train", SAMPLES / "spamTrain.mat")
    assert "vocabulary is unknown" in refusal("evaluate", "foreign.mat")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot read"),
        (b"", "empty"),
        ((SAMPLES / "spamTest.mat").read_bytes()[:3000], "cut off"),
        (b"Subject: not a matrix\n" * 20, "not a .mat"),
        (b"# Created by Octave 7.3\n", "save -v7"),
        ({"X": X, "y": 0 * Y}, "one class"),
        ({"X": X * np.nan, "y": Y}, "NaN"),
        ({"X": X * 1e200, "y": Y}, "beyond"),
        ({"X": X, "y": Y[1:]}, "19 labels"),
        ({"X": X}, "no labels"),
        ({"A": X}, "--x-name"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_matrices_get_one_line(content, cause):
    if isinstance(content, dict):
        scipy.io.savemat("bad.mat", content)
    elif content is not None:
        Path("bad.mat").write_bytes(content)
    line = refusal("train", "bad.mat")
    assert "bad.mat" in line
    assert cause in line


def test_a_width_that_does_not_match(model):
    scipy.io.savemat("narrow.mat", {"X": X, "y": Y})
    assert "3 columns" in refusal("classify", "narrow.mat", "-m", model)
    Path("two.txt").write_text("a\nb\n")
    assert "two.txt has 2" in refusal("train", "narrow.mat", "--vocab", "two.txt")


def test_an_input_is_never_overwritten():
    shutil.copy(SAMPLES / "spamTest.mat", "data.mat")
    assert "also an input" in refusal("train", "data.mat", "-o", "./data.mat")


@pytest.mark.parametrize("stemmer", ["snowball", "porter", "none", "nltk-porter"])
def test_the_vocabulary_decides_the_recipe(stemmer):
    stems = tuple(sorted(set(map(stemmers.load_stemmer(stemmer), _PROBES.split()))))
    assert fit_recipe(stems).stemmer == stemmer


def test_a_recipe_that_cannot_be_guessed_is_written_down():
    run("vocab", "--stemmer", "german", "--keep-stop-words", "-o", "v.txt", stdin=b"Katzen laufen")
    assert load_vocabulary("v.txt") == Recipe("german", (), ("katz", "lauf"))
    assert run("preprocess", "--vocab", "v.txt", "--indices", stdin=b"laufe Katze").out == "2 1\n"


def test_the_course_exercise(ex6):
    assert "99.83%" in run("train", ex6 / "spamTrain.mat", "-C", 0.1).out
    assert records("evaluate", ex6 / "spamTest.mat")[0]["accuracy"] == 0.989
    assert verdicts(*sorted(ex6.glob("*Sample*"))) == ["ham", "ham", "spam", "spam"]
