import io
from pathlib import Path

import pandas as pd
import pytest
from kit import customers, invoke, saved

import bakeoff

BATCH = customers(50, seed=3).drop(columns="renewed")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_predictions_reach_a_bucket_and_a_broken_batch_leaves_them(trained, bucket, suffix):
    url = f"s3://{bucket.name}/night/out.{suffix}"
    invoke("score", trained.out, saved(BATCH, Path("b.csv")), "--out", url)
    invoke("score", trained.out, saved(BATCH.assign(age=0), Path("b.csv")), "--out", url, code=3)
    (stored,) = bucket.objects.all()
    found = getattr(pd, f"read_{suffix}")(io.BytesIO(stored.get()["Body"].read()))
    pd.testing.assert_frame_equal(found, bakeoff.score(trained.out, BATCH))
    assert [path.name for path in Path().iterdir()] == ["b.csv"]


def test_a_destination_that_cannot_be_used_is_named(trained, bucket, web):
    bucket.put_object(Key="b.csv", Body=BATCH.to_csv(index=False))
    batch = f"s3://{bucket.name}/b.csv"
    for out, said in [
        (batch, "overwritten"),
        ("s3://no-such-bucket/out.csv", "cannot be written"),
        ("nowhere://a/out.csv", "nowhere"),
        (f"{web}/out.csv", "only be read"),
    ]:
        assert said in invoke("score", trained.out, batch, "--out", out, code=2)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("kind", [str, Path])
def test_a_url_is_no_folder_for_a_study_or_a_model(train, trained, kind):
    with pytest.raises(bakeoff.InputError, match="file locks"):
        train(customers(), out=kind("s3://bucket/runs"))
    with pytest.raises(bakeoff.InputError, match="URL"):
        bakeoff.export(trained.out, kind("gs://bucket/model.pkl"))
    assert "URL" in invoke("prune", kind("s3://bucket/runs"), code=2)
    assert not list(Path().iterdir())
