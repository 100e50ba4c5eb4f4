import pandas as pd
from weather import summary


def test_the_warmest_comes_first():
    readings = pd.DataFrame({"city": ["Bern", "Accra", "Cairo"], "day": 1, "degrees": [5.0, 28.0, 31.0]})
    assert summary(readings)["city"].tolist() == ["Cairo", "Accra", "Bern"]
