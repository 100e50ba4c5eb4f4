import pandas as pd
from weather import summary


def test_the_mean_of_each_city():
    wanted = pd.DataFrame({"city": ["Lima", "Oslo"], "mean": [21.5, 3.0]})
    pd.testing.assert_frame_equal(summary(pd.read_csv("readings.csv")), wanted)


def test_the_readings_stay_as_they_were():
    readings = pd.read_csv("readings.csv")
    assert list(summary(readings).columns) == ["city", "mean"]
    pd.testing.assert_frame_equal(readings, pd.read_csv("readings.csv"))
