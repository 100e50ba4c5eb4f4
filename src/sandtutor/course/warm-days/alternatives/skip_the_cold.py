def warm_days(temperatures, limit):
    warm = []
    for degrees in temperatures:
        if degrees < limit:
            pass
        else:
            warm.append(degrees)
    return warm
