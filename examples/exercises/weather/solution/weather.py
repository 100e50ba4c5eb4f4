def summary(readings):
    means = readings.groupby("city")["degrees"].mean().rename("mean").reset_index()
    return means.sort_values("mean", ascending=False, ignore_index=True)
