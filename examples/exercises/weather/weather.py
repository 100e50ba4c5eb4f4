def summary(readings):
    pass
