"""The study bank_lineup, raced and exhaustive, beside the same models in a plain loop."""

import sys
import tempfile

from harness import BAKEOFF, ROOT, measure
from tables import SHARED

TABLE = SHARED / "data" / "bank.csv"


def plain_loop() -> None:
    import pandas as pd
    from sklearn import ensemble, linear_model
    from sklearn.compose import make_column_transformer
    from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MinMaxScaler, OneHotEncoder
    from sklearn.svm import SVC
    from sklearn.tree import DecisionTreeClassifier

    table = pd.read_csv(TABLE, sep=";").drop(columns="duration")
    labels, numbers = table.pop("y") == "yes", list(table.select_dtypes("number"))
    encoder = make_column_transformer((MinMaxScaler(), numbers), remainder=OneHotEncoder())
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=10, random_state=1)
    seeded = {"random_state": 42}
    weighted = seeded | {"class_weight": "balanced"}
    for model in [
        linear_model.LogisticRegression(max_iter=1000, **weighted),
        DecisionTreeClassifier(**weighted),
        ensemble.RandomForestClassifier(**weighted),
        ensemble.ExtraTreesClassifier(**weighted),
        ensemble.GradientBoostingClassifier(**seeded),
        ensemble.HistGradientBoostingClassifier(**seeded),
        ensemble.AdaBoostClassifier(**seeded),
        linear_model.SGDClassifier(**weighted),
        SVC(**weighted),
        KNeighborsClassifier(3),
        linear_model.Perceptron(**seeded),
    ]:
        steps = make_pipeline(encoder, model)
        print(cross_val_score(steps, table, labels, cv=folds, scoring="roc_auc", n_jobs=-1).mean())


def main() -> None:
    loop = measure(sys.executable, __file__, "loop").seconds
    print(f"plain loop  {loop:5.1f} s")
    recipe = ROOT / "conf" / "studies" / "bank_lineup" / "parameters.yml"
    for name, options in (("raced", []), ("exhaustive", ["--exhaustive"])):
        with tempfile.TemporaryDirectory() as out:
            run = measure(
                *BAKEOFF, "run", TABLE, "--recipe", recipe, "--out", out, "--json", *options
            )
        fits = sum(row["folds"] for row in run.json["leaderboard"] if row["model"] != "baseline")
        print(
            f"{name:<11} {run.seconds:5.1f} s  {loop / run.seconds:.1f} times as fast, "
            f"{fits} fits, first: {run.json['leaderboard'][0]['model']}"
        )


if __name__ == "__main__":
    plain_loop() if sys.argv[1:] == ["loop"] else main()
