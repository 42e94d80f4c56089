import numpy as np
import pandas as pd
import pytest
from kit import QUICK, customers, saved

import bakeoff


@pytest.mark.filterwarnings("ignore:The 'future.infer_string' option")
@pytest.mark.parametrize(
    "option", [("future.infer_string", False), ("mode.string_storage", "python")]
)
def test_pandas_options_for_text_change_nothing_and_stay_set(option, tmp_path):
    table = customers(300).assign(balance=lambda rows: rows["balance"].map("${:,.2f}".format))
    path, rows = saved(table, tmp_path / "t.csv"), table.drop(columns="renewed").astype(object)

    def answers(out):
        result = bakeoff.run(path, "renewed", out=tmp_path / out, models=[QUICK])
        scored = bakeoff.score(result.out, rows).filter(like="probability")
        return np.column_stack([result.model.predict_proba(rows), scored])

    usual = answers("usual")
    with pd.option_context(*option):
        np.testing.assert_array_equal(answers("otherwise"), usual)
        assert pd.get_option(option[0]) == option[1]
