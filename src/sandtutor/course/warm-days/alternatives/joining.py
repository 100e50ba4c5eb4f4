def warm_days(temperatures, limit):
    warm = []
    for degrees in temperatures:
        if degrees > limit or degrees == limit:
            warm = warm + [degrees]
    return warm
